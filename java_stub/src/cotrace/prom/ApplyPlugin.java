package cotrace.prom;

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
public final class ApplyPlugin extends LogAction {
    public ApplyPlugin() {
        super("apply", Result::getClusters);
    }
}
