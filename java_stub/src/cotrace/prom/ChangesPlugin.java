package cotrace.prom;

import java.util.List;
import org.processmining.framework.plugin.annotations.*;

/** In scripts: cotrace_find_changes_over_time. */
@Plugin(
        name = "Cotrace: Find Changes over Time",
        help = "Says when the process changed, and which activities and steps came, went or took longer.",
        parameterLabels = {"Event log", "Parameters"},
        returnLabels = {"Changes", "Result"},
        returnTypes = {List.class, Result.class},
        mostSignificantResult = 2,
        categories = PluginCategory.Analytics,
        keywords = {"concept drift", "versions"},
        level = PluginLevel.Regular,
        quality = PluginQuality.Good)
public final class ChangesPlugin extends LogAction {
    public ChangesPlugin() {
        super("changes", made -> made.answer.texts("changes"));
    }
}
