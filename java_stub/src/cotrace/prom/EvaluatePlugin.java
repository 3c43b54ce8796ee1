package cotrace.prom;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.deckfour.xes.extension.std.XConceptExtension;
import org.deckfour.xes.model.XLog;
import org.processmining.contexts.uitopia.UIPluginContext;
import org.processmining.contexts.uitopia.annotations.UITopiaVariant;
import org.processmining.framework.plugin.PluginContext;
import org.processmining.framework.plugin.annotations.*;
import org.processmining.log.models.EventLogArray;

/** In scripts: cotrace_evaluate. It takes a result, an array of logs, or several logs. */
@Plugin(
        name = "Cotrace: Evaluate",
        help = "Mines a Petri net for each cluster and for the whole log, and runs the conformance checker on them. "
                + "The clusters are those of a cotrace result, an event log array, or several logs.",
        parameterLabels = {"Clusters", "Parameters"},
        returnLabels = {"Nets", "Result"},
        returnTypes = {List.class, Result.class},
        mostSignificantResult = 2,
        categories = PluginCategory.ConformanceChecking,
        keywords = {"conformance", "fitness", "Alpha++"},
        level = PluginLevel.Regular,
        quality = PluginQuality.Good)
public final class EvaluatePlugin {
    @UITopiaVariant(affiliation = Job.PACKAGE, author = Job.AUTHOR, email = Job.EMAIL, pack = Job.PACKAGE)
    @PluginVariant(variantLabel = "A result", requiredParameterLabels = 0)
    public Object[] result(PluginContext context, Result clustering) {
        return result(context, clustering, null);
    }

    @PluginVariant(variantLabel = "A result, with parameters", requiredParameterLabels = {0, 1})
    public Object[] result(PluginContext context, Result clustering, Parameters parameters) {
        return new Job(context).run(() -> new Task("evaluate", clustering), parameters, Result::getNets);
    }

    @UITopiaVariant(uiLabel = "Cotrace: Evaluate a Log Array",
            affiliation = Job.PACKAGE, author = Job.AUTHOR, email = Job.EMAIL, pack = Job.PACKAGE)
    @PluginVariant(variantLabel = "A log array", requiredParameterLabels = 0)
    public Object[] array(PluginContext context, EventLogArray clusters) {
        return array(context, clusters, null);
    }

    @PluginVariant(variantLabel = "A log array, with parameters", requiredParameterLabels = {0, 1})
    public Object[] array(PluginContext context, EventLogArray clusters, Parameters parameters) {
        return logs(context, IntStream.range(0, clusters.getSize()).mapToObj(clusters::getLog).toArray(XLog[]::new), parameters);
    }

    @UITopiaVariant(uiLabel = "Cotrace: Evaluate Logs as Clusters",
            affiliation = Job.PACKAGE, author = Job.AUTHOR, email = Job.EMAIL, pack = Job.PACKAGE)
    @PluginVariant(variantLabel = "Several logs", requiredParameterLabels = 0)
    public Object[] logs(PluginContext context, XLog[] clusters) {
        return logs(context, clusters, null);
    }

    @PluginVariant(variantLabel = "Several logs, with parameters", requiredParameterLabels = {0, 1})
    public Object[] logs(PluginContext context, XLog[] clusters, Parameters parameters) {
        List<String> names = new ArrayList<>();
        for (XLog log : clusters) {
            String listed = context instanceof UIPluginContext ? Workbench.name(context, log) : null;
            names.add(listed != null ? listed : XConceptExtension.instance().extractName(log));
        }
        String name = clusters.length + " given logs";
        return new Job(context).run(() -> new Task("evaluate", Snapshot.joining(Arrays.asList(clusters), names, name)), parameters, Result::getNets);
    }
}
