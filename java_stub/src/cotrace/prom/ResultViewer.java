package cotrace.prom;

import javax.swing.JComponent;
import javax.swing.JTextArea;
import org.processmining.contexts.uitopia.annotations.Visualizer;
import org.processmining.framework.plugin.PluginContext;
import org.processmining.framework.plugin.annotations.Plugin;
import org.processmining.framework.plugin.annotations.PluginLevel;
import org.processmining.framework.plugin.annotations.PluginQuality;
import org.processmining.framework.plugin.annotations.PluginVariant;

/** Gives ProM the viewer for any result. */
@Plugin(
        name = "Cotrace: View Result",
        parameterLabels = "Result",
        returnLabels = "View",
        returnTypes = JComponent.class,
        level = PluginLevel.Regular,
        quality = PluginQuality.Good)
@Visualizer(pack = Job.PACKAGE)
public final class ResultViewer {
    @PluginVariant(requiredParameterLabels = 0)
    public JComponent view(PluginContext context, Result result) {
        if (result.answer.messages("pages").isEmpty()) { // a script made it
            return Control.scrolling(new JTextArea(result.toString()));
        }
        return new Viewer(context.getRootContext(), result).panel;
    }
}
