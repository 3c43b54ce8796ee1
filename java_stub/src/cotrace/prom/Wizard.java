package cotrace.prom;

import java.util.concurrent.CancellationException;
import java.util.function.Function;
import org.processmining.framework.plugin.PluginContext;

/** Leads through the pages that Python describes, and shows a page again if Python objects to it. */
final class Wizard {
    private final PluginContext context;
    private final Function<Message, Message> python;
    private final Message options = new Message();

    Wizard(PluginContext context, Function<Message, Message> python) {
        this.context = context;
        this.python = python;
    }

    /** Python's answer to the options that the user settles on. */
    Message run() {
        int number = 0;
        String complaint = null;
        Message page = describe(number);
        while (true) {
            String button = show(page, number == 0, complaint);
            try {
                if (button.equals("FINISHED")) {
                    return python.apply(new Message().with("options", options));
                }
                int next = button.equals("PREV") ? number - 1 : number + 1;
                page = describe(next);
                number = next;
                complaint = null;
            } catch (CotraceException e) {
                if (!e.aboutInput) {
                    throw e;
                }
                page = describe(number);
                complaint = e.getMessage();
            }
        }
    }

    private Message describe(int number) {
        return python.apply(new Message().with("options", options).with("page", number));
    }

    private String show(Message page, boolean first, String complaint) {
        Form form = new Form(page, complaint);
        String button = Workbench.showWizard(context, page.text("title"), first, page.flag("last"), form.panel);
        if (button.equals("CANCEL")) {
            throw new CancellationException();
        }
        form.enter(options);
        return button;
    }
}
