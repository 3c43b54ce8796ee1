package cotrace.prom;

import java.util.function.Function;
import org.deckfour.xes.model.XLog;
import org.processmining.contexts.uitopia.annotations.UITopiaVariant;
import org.processmining.framework.plugin.PluginContext;
import org.processmining.framework.plugin.annotations.PluginVariant;

/** The two variants of every plugin that takes one log. ProM finds them in the subclasses. */
public abstract class LogAction {
    private final String task;
    private final Function<Result, Object> first;

    /** `first` picks the plugin's first result from the second. */
    LogAction(String task, Function<Result, Object> first) {
        this.task = task;
        this.first = first;
    }

    @UITopiaVariant(affiliation = Job.PACKAGE, author = Job.AUTHOR, email = Job.EMAIL, pack = Job.PACKAGE)
    @PluginVariant(variantLabel = "With a dialog, or in a script with defaults", requiredParameterLabels = 0)
    public Object[] withoutParameters(PluginContext context, XLog log) {
        return withParameters(context, log, null);
    }

    @PluginVariant(variantLabel = "With parameters", requiredParameterLabels = {0, 1})
    public Object[] withParameters(PluginContext context, XLog log, Parameters parameters) {
        return new Job(context).run(() -> new Task(task, Snapshot.of(log)), parameters, first);
    }
}
