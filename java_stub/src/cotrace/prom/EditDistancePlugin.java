package cotrace.prom;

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
public final class EditDistancePlugin extends LogAction {
    public EditDistancePlugin() {
        super("cluster_by_edit_distance", Result::getClusters);
    }
}
