package cotrace.prom;

import org.deckfour.xes.model.XLog;
import org.processmining.contexts.uitopia.annotations.UITopiaVariant;
import org.processmining.framework.plugin.PluginContext;
import org.processmining.framework.plugin.annotations.*;

/** In scripts: cotrace_find_unusual_cases. */
@Plugin(
        name = "Cotrace: Find Unusual Cases",
        help = "Ranks the cases by how unusual their steps are, and says why.",
        parameterLabels = {"Event log", "Parameters"},
        returnLabels = {"Unusual cases", "Result"},
        returnTypes = {XLog.class, Result.class},
        mostSignificantResult = 2,
        categories = PluginCategory.Filtering,
        keywords = {"outliers", "anomalies"},
        level = PluginLevel.Regular,
        quality = PluginQuality.Good)
public final class OutliersPlugin {
    @UITopiaVariant(affiliation = Job.PACKAGE, author = Job.AUTHOR, email = Job.EMAIL, pack = Job.PACKAGE)
    @PluginVariant(variantLabel = "With a dialog, or in a script with defaults", requiredParameterLabels = 0)
    public Object[] withoutParameters(PluginContext context, XLog log) {
        return withParameters(context, log, null);
    }

    @PluginVariant(variantLabel = "With parameters", requiredParameterLabels = {0, 1})
    public Object[] withParameters(PluginContext context, XLog log, Parameters parameters) {
        return Job.log("outliers", context, log, parameters);
    }
}
