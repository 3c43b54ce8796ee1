package cotrace.prom;

import org.deckfour.xes.model.XLog;
import org.processmining.contexts.uitopia.annotations.UITopiaVariant;
import org.processmining.framework.plugin.PluginContext;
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
public final class ClusterPlugin {
    @UITopiaVariant(affiliation = Job.PACKAGE, author = Job.AUTHOR, email = Job.EMAIL, pack = Job.PACKAGE)
    @PluginVariant(variantLabel = "With a dialog, or in a script with defaults", requiredParameterLabels = 0)
    public Object[] withoutParameters(PluginContext context, XLog log) {
        return withParameters(context, log, null);
    }

    @PluginVariant(variantLabel = "With parameters", requiredParameterLabels = {0, 1})
    public Object[] withParameters(PluginContext context, XLog log, Parameters parameters) {
        return Job.clusters("cluster", context, log, parameters);
    }
}
