package cotrace.prom;

import org.deckfour.xes.model.XLog;
import org.processmining.contexts.uitopia.annotations.UITopiaVariant;
import org.processmining.framework.plugin.PluginContext;
import org.processmining.framework.plugin.annotations.*;
import org.processmining.log.models.EventLogArray;

/** In scripts: cotrace_cluster_by_edit_distance. */
@Plugin(
        name = "Cotrace: Cluster by Edit Distance",
        help = "Splits a log into groups of cases with similar sequences, by hierarchical clustering on the "
                + "edit distance between the traces or their summaries. Each group becomes a log.",
        parameterLabels = {"Event log", "Parameters"},
        returnLabels = {"Clusters", "Result"},
        returnTypes = {EventLogArray.class, Result.class},
        mostSignificantResult = 2,
        categories = PluginCategory.Analytics,
        keywords = {"trace clustering", "hierarchical", "edit distance"},
        level = PluginLevel.Regular,
        quality = PluginQuality.Good)
public final class EditDistancePlugin {
    @UITopiaVariant(affiliation = Job.PACKAGE, author = Job.AUTHOR, email = Job.EMAIL, pack = Job.PACKAGE)
    @PluginVariant(variantLabel = "With a dialog, or in a script with defaults", requiredParameterLabels = 0)
    public Object[] withoutParameters(PluginContext context, XLog log) {
        return withParameters(context, log, null);
    }

    @PluginVariant(variantLabel = "With parameters", requiredParameterLabels = {0, 1})
    public Object[] withParameters(PluginContext context, XLog log, Parameters parameters) {
        return Job.clusters("cluster_by_edit_distance", context, log, parameters);
    }
}
