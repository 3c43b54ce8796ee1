package cotrace.prom;

import org.deckfour.xes.model.XLog;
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
public final class OutliersPlugin extends LogAction {
    public OutliersPlugin() {
        super("outliers", made -> made.getLogs().get(0));
    }
}
