package cotrace.prom;

import java.awt.BorderLayout;
import java.awt.Desktop;
import java.awt.FlowLayout;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import javax.swing.JButton;
import javax.swing.JComponent;
import javax.swing.JEditorPane;
import javax.swing.JFileChooser;
import javax.swing.JOptionPane;
import javax.swing.JPanel;
import javax.swing.JScrollPane;
import org.processmining.contexts.uitopia.annotations.Visualizer;
import org.processmining.framework.plugin.PluginContext;
import org.processmining.framework.plugin.annotations.Plugin;
import org.processmining.framework.plugin.annotations.PluginLevel;
import org.processmining.framework.plugin.annotations.PluginQuality;
import org.processmining.framework.plugin.annotations.PluginVariant;

/** Shows the page that Python wrote, and hands the full report to the browser. */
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
        JEditorPane page = new JEditorPane("text/html", result.html);
        page.setEditable(false);
        page.setCaretPosition(0);
        JPanel view = new JPanel(new BorderLayout());
        view.add(new JScrollPane(page), BorderLayout.CENTER);
        if (result.report != null) {
            JPanel buttons = new JPanel(new FlowLayout(FlowLayout.LEFT));
            buttons.add(button("Open the full report", () -> open(result, view)));
            buttons.add(button("Save the report...", () -> save(result, view)));
            view.add(buttons, BorderLayout.NORTH);
        }
        return view;
    }

    private static JButton button(String label, Runnable action) {
        JButton button = new JButton(label);
        button.addActionListener(event -> action.run());
        return button;
    }

    private static void open(Result result, JComponent view) {
        try {
            File file = Files.createTempFile("cotrace-report-", ".html").toFile();
            file.deleteOnExit();
            result.saveReport(file);
            if (Desktop.isDesktopSupported() && Desktop.getDesktop().isSupported(Desktop.Action.BROWSE)) {
                Desktop.getDesktop().browse(file.toURI());
            } else {
                // Java 8 knows few of Linux's desktops.
                new ProcessBuilder("xdg-open", file.getPath()).inheritIO().start();
            }
        } catch (IOException e) {
            JOptionPane.showMessageDialog(view, "ProM could not start a browser; save the report and open it yourself.");
            save(result, view);
        }
    }

    private static void save(Result result, JComponent view) {
        JFileChooser chooser = new JFileChooser();
        chooser.setSelectedFile(new File("report.html"));
        if (chooser.showSaveDialog(view) != JFileChooser.APPROVE_OPTION) {
            return;
        }
        File file = chooser.getSelectedFile();
        try {
            if (!file.exists() || JOptionPane.showConfirmDialog(view, "Replace " + file + "?") == JOptionPane.YES_OPTION) {
                result.saveReport(file);
            }
        } catch (IOException e) {
            JOptionPane.showMessageDialog(view, "Cannot write " + file + "; choose another place.");
        }
    }
}
