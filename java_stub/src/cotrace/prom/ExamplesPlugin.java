package cotrace.prom;

import org.processmining.framework.plugin.annotations.*;
import org.processmining.log.models.EventLogArray;

/** In scripts: cotrace_cluster_by_examples. */
@Plugin(
        name = "Cotrace: Cluster by Examples",
        help = "Asks you to name a few typical cases, and puts every case into the groups that you named.",
        parameterLabels = {"Event log", "Parameters"},
        returnLabels = {"Clusters", "Result"},
        returnTypes = {EventLogArray.class, Result.class},
        mostSignificantResult = 2,
        categories = PluginCategory.Analytics,
        keywords = {"trace clustering", "semi-supervised"},
        level = PluginLevel.Regular,
        quality = PluginQuality.Good)
public final class ExamplesPlugin extends LogAction {
    public ExamplesPlugin() {
        super("examples", Result::getClusters);
    }
}
