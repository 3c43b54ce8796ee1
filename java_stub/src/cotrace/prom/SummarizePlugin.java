package cotrace.prom;

import org.deckfour.xes.model.XLog;
import org.processmining.framework.plugin.annotations.*;

/** In scripts: cotrace_summarize. */
@Plugin(
        name = "Cotrace: Summarize",
        help = "Shortens each trace to a sequence of topics, or of the values of some attributes.",
        parameterLabels = {"Event log", "Parameters"},
        returnLabels = {"Summarized log", "Result"},
        returnTypes = {XLog.class, Result.class},
        mostSignificantResult = 2,
        categories = PluginCategory.Filtering,
        keywords = {"summary", "abstraction", "topics"},
        level = PluginLevel.Regular,
        quality = PluginQuality.Good)
public final class SummarizePlugin extends LogAction {
    public SummarizePlugin() {
        super("summarize", made -> made.getLogs().get(0));
    }
}
