package cotrace.prom;

import org.deckfour.xes.model.XLog;
import org.processmining.contexts.uitopia.annotations.UITopiaVariant;
import org.processmining.framework.plugin.PluginContext;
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
public final class SummarizePlugin {
    @UITopiaVariant(affiliation = Job.PACKAGE, author = Job.AUTHOR, email = Job.EMAIL, pack = Job.PACKAGE)
    @PluginVariant(variantLabel = "With a dialog, or in a script with defaults", requiredParameterLabels = 0)
    public Object[] withoutParameters(PluginContext context, XLog log) {
        return withParameters(context, log, null);
    }

    @PluginVariant(variantLabel = "With parameters", requiredParameterLabels = {0, 1})
    public Object[] withParameters(PluginContext context, XLog log, Parameters parameters) {
        return Job.log("summarize", context, log, parameters);
    }
}
