package cotrace.prom;

import org.deckfour.xes.model.XLog;
import org.processmining.framework.plugin.annotations.*;

/** In scripts: cotrace_search. */
@Plugin(
        name = "Cotrace: Search",
        help = "Finds the cases that are most like a given one, by edit distance.",
        parameterLabels = {"Event log", "Parameters"},
        returnLabels = {"Similar cases", "Result"},
        returnTypes = {XLog.class, Result.class},
        mostSignificantResult = 2,
        categories = PluginCategory.Filtering,
        keywords = {"similar cases", "nearest", "edit distance"},
        level = PluginLevel.Regular,
        quality = PluginQuality.Good)
public final class SearchPlugin extends LogAction {
    public SearchPlugin() {
        super("search", made -> made.getLogs().get(0));
    }
}
