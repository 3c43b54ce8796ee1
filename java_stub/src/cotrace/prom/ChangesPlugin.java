package cotrace.prom;

import java.util.List;
import org.deckfour.xes.model.XLog;
import org.processmining.contexts.uitopia.annotations.UITopiaVariant;
import org.processmining.framework.plugin.PluginContext;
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
public final class ChangesPlugin {
    @UITopiaVariant(affiliation = Job.PACKAGE, author = Job.AUTHOR, email = Job.EMAIL, pack = Job.PACKAGE)
    @PluginVariant(variantLabel = "With a dialog, or in a script with defaults", requiredParameterLabels = 0)
    public Object[] withoutParameters(PluginContext context, XLog log) {
        return withParameters(context, log, null);
    }

    @PluginVariant(variantLabel = "With parameters", requiredParameterLabels = {0, 1})
    public Object[] withParameters(PluginContext context, XLog log, Parameters parameters) {
        return new Job(context).run(() -> new Task("changes", Snapshot.of(log)), parameters, made -> made.answer.texts("changes"));
    }
}
