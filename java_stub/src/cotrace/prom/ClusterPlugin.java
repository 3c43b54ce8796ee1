package cotrace.prom;

import org.processmining.framework.plugin.annotations.*;
import org.processmining.log.models.EventLogArray;

/** In scripts: cotrace_cluster. */
@Plugin(
        name = "Cotrace: Cluster",
        help = "Splits a log into the variants of its process: groups of cases that behave alike. Each group "
                + "becomes a log with a map, named by what sets it apart.",
        parameterLabels = {"Event log", "Parameters"},
        returnLabels = {"Clusters", "Result"},
        returnTypes = {EventLogArray.class, Result.class},
        mostSignificantResult = 2,
        categories = PluginCategory.Analytics,
        keywords = {"trace clustering", "co-training", "CoTraDiC"},
        level = PluginLevel.Regular,
        quality = PluginQuality.Good)
public final class ClusterPlugin extends LogAction {
    public ClusterPlugin() {
        super("cluster", Result::getClusters);
    }
}
