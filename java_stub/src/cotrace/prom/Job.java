package cotrace.prom;

import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.function.Function;
import org.deckfour.xes.model.XLog;
import org.processmining.contexts.uitopia.UIPluginContext;
import org.processmining.framework.plugin.PluginContext;
import org.processmining.framework.plugin.Progress;

/**
 * The body of every plugin: a task of cotrace_prom/plugin/tasks.py, whose answer becomes ProM
 * objects. Without parameters, ProM's window asks for them, and a script gets the defaults.
 *
 * <p>There are always two results, since ProM's scripts race on a quick plugin that has only one.
 */
final class Job {
    static final String PACKAGE = "cotrace";
    static final String AUTHOR = "The cotrace contributors";
    /** ProM's menu puts this in brackets after the author, even if it is empty. */
    static final String EMAIL = "no e-mail";

    static final int STEPS = 1000;

    private final PluginContext context;
    private final Progress bar;
    private String stage = "";

    Job(PluginContext context) {
        this.context = context;
        bar = context.getProgress();
        bar.setIndeterminate(false);
        bar.setMaximum(STEPS);
        bar.setValue(0);
    }

    /** Runs a task. `first` picks the plugin's first result from the second. */
    Object[] run(Callable<Task> start, Parameters parameters, Function<Result, Object> first) {
        boolean windowed = parameters == null && context instanceof UIPluginContext;
        try (Bridge bridge = new Bridge(this::report, bar::isCancelled)) {
            Task task = bridge.await(start);
            Result result = windowed
                    ? task.runWithDialog(bridge, new Message(), form -> Workbench.confirm(context, form))
                    : task.run(bridge, parameters == null ? new Message() : parameters.options);
            context.getFutureResult(0).setLabel(result.answer.text("contents"));
            context.getFutureResult(1).setLabel(result.answer.text("title"));
            Object contents = first.apply(result);
            if (windowed && contents instanceof XLog) {
                context.getFutureResult(0).getFutureListeners().add(done -> Workbench.favour(context, contents, true));
            } else if (windowed) {
                Workbench.publishContents(context, result, task.earlier);
            }
            return new Object[] {contents, result};
        } catch (CancellationException e) {
            context.getFutureResult(0).cancel(true);
            return new Object[2];
        }
    }

    private boolean report(String now, double share) {
        if (!now.equals(stage)) {
            stage = now;
            context.log(now);
            bar.setCaption(now);
        }
        bar.setValue((int) (share * STEPS));
        return true;
    }
}
