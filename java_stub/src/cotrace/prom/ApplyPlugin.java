package cotrace.prom;

import org.deckfour.xes.model.XLog;
import org.processmining.contexts.uitopia.annotations.UITopiaVariant;
import org.processmining.framework.plugin.PluginContext;
import org.processmining.framework.plugin.annotations.*;
import org.processmining.log.models.EventLogArray;

/** In scripts: cotrace_apply_saved_clusters. */
@Plugin(
        name = "Cotrace: Apply Saved Clusters",
        help = "Puts the cases of a log into the clusters of a saved result, under the same numbers and names.",
        parameterLabels = {"Event log", "Parameters"},
        returnLabels = {"Clusters", "Result"},
        returnTypes = {EventLogArray.class, Result.class},
        mostSignificantResult = 2,
        categories = PluginCategory.Analytics,
        keywords = {"trace clustering", "assign"},
        level = PluginLevel.Regular,
        quality = PluginQuality.Good)
public final class ApplyPlugin {
    @UITopiaVariant(affiliation = Job.PACKAGE, author = Job.AUTHOR, email = Job.EMAIL, pack = Job.PACKAGE)
    @PluginVariant(variantLabel = "With a dialog, or in a script with defaults", requiredParameterLabels = 0)
    public Object[] withoutParameters(PluginContext context, XLog log) {
        return withParameters(context, log, null);
    }

    @PluginVariant(variantLabel = "With parameters", requiredParameterLabels = {0, 1})
    public Object[] withParameters(PluginContext context, XLog log, Parameters parameters) {
        return Job.clusters("apply", context, log, parameters);
    }
}
