package cotrace.prom;

import java.awt.BorderLayout;
import java.awt.Color;
import java.awt.Dimension;
import java.awt.FlowLayout;
import java.awt.Font;
import java.awt.event.ComponentAdapter;
import java.awt.event.ComponentEvent;
import java.io.File;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.function.Function;
import javax.swing.BorderFactory;
import javax.swing.JComponent;
import javax.swing.JDialog;
import javax.swing.JEditorPane;
import javax.swing.JLabel;
import javax.swing.JList;
import javax.swing.JOptionPane;
import javax.swing.JPanel;
import javax.swing.JProgressBar;
import javax.swing.JScrollPane;
import javax.swing.JSlider;
import javax.swing.JSplitPane;
import javax.swing.JTextArea;
import javax.swing.SwingUtilities;
import javax.swing.event.HyperlinkEvent;
import org.processmining.framework.plugin.PluginContext;
import org.processmining.log.models.EventLogArray;

/**
 * Shows the pages of cotrace_prom/plugin/answers.py: a list of them, and the chosen one's text, maps
 * and buttons. A button runs a task, whose result gets a view of its own.
 */
final class Viewer {
    private static final int LIST_WIDTH = 230;
    private static final int TEXT_WIDTH = 430;

    final JPanel panel = new JPanel(new BorderLayout());
    private final PluginContext context;
    private final Result result;
    private final JList<Message> contents;
    private final JPanel page = new JPanel(new BorderLayout());
    private final JEditorPane text = new JEditorPane("text/html", "");
    private final JScrollPane scrolledText = Control.scrolling(text);
    private final JSplitPane textAndMaps = new JSplitPane();
    private final JPanel mapsPlace = new JPanel(new BorderLayout());
    private final JSlider detail = new JSlider(0, 0);
    private final JLabel detailInWords = new JLabel();
    /** The maps that Python has drawn so far, by "cluster/level". */
    private final Map<String, Message> drawn = new HashMap<>();

    private final JTextArea status = Control.paragraph("");
    private final JProgressBar bar = new JProgressBar(0, Job.STEPS);
    private final JComponent working = Control.beside(null, bar, Control.button("Cancel", this::cancel));
    private volatile boolean cancelled;
    private boolean busy;

    Viewer(PluginContext context, Result result) {
        this.context = context;
        this.result = result;
        keepMaps(result);
        contents = contents(result.answer.messages("pages"));
        text.setEditable(false);
        text.addHyperlinkListener(this::follow);
        if (result.answer.has("levels")) {
            detail.setMaximum(result.answer.texts("levels").size() - 1);
            detail.setValue(result.answer.number("level"));
            detail.setMajorTickSpacing(1);
            detail.setSnapToTicks(true);
            detailInWords.setPreferredSize(new Dimension(130, Control.LINE));
            detail.setPreferredSize(new Dimension(130, Control.LINE));
            detail.addChangeListener(event -> showMaps());
        }
        textAndMaps.setDividerLocation(TEXT_WIDTH);
        status.setFocusable(true);
        status.setFont(status.getFont().deriveFont(13f));
        working.setVisible(false);
        JPanel bottom = Control.beside(null, status, working);
        bottom.setBorder(BorderFactory.createEmptyBorder(3, 6, 3, 6));
        JSplitPane listAndPage = new JSplitPane(JSplitPane.HORIZONTAL_SPLIT, new JScrollPane(contents), page);
        listAndPage.setDividerLocation(LIST_WIDTH);
        page.setMinimumSize(new Dimension());
        panel.add(row(result.answer.messages("buttons")), BorderLayout.NORTH);
        panel.add(contents.getModel().getSize() > 1 ? listAndPage : page);
        panel.add(bottom, BorderLayout.SOUTH);
        contents.setSelectedIndex(0);
    }

    /** The list of pages, whose labels wrap. A cluster's page has a stripe in the cluster's colour. */
    private JList<Message> contents(List<Message> pages) {
        JList<Message> list = new JList<>(pages.toArray(new Message[0]));
        JTextArea cell = Control.paragraph("");
        cell.setOpaque(true);
        cell.setFont(new Font(Font.DIALOG, Font.BOLD, 12));
        list.setCellRenderer((owner, each, index, selected, focused) -> {
            Color stripe = each.has("colour") ? Color.decode(each.text("colour")) : Color.WHITE;
            cell.setBorder(BorderFactory.createCompoundBorder(
                    BorderFactory.createMatteBorder(0, 12, 0, 0, stripe), BorderFactory.createEmptyBorder(4, 5, 4, 2)));
            cell.setBackground(selected ? owner.getSelectionBackground() : owner.getBackground());
            cell.setText(each.text("label"));
            cell.setSize(owner.getWidth() > 0 ? owner.getWidth() : LIST_WIDTH, Short.MAX_VALUE);
            return cell;
        });
        list.setFixedCellWidth(1); // so that it needs no scroll bar
        list.addComponentListener(new ComponentAdapter() {
            @Override
            public void componentResized(ComponentEvent event) {
                list.setFixedCellHeight(1); // a change of this makes it measure its rows again
                list.setFixedCellHeight(-1);
            }
        });
        list.addListSelectionListener(event -> {
            if (!event.getValueIsAdjusting() && !list.isSelectionEmpty()) {
                show(list.getSelectedValue());
            }
        });
        return list;
    }

    private void show(Message chosen) {
        text.setText(chosen.text("html"));
        text.setCaretPosition(0);
        JComponent buttons = row(chosen.messages("buttons"));
        page.removeAll();
        if (chosen.ints("maps").length == 0) {
            page.add(buttons, BorderLayout.NORTH);
            page.add(scrolledText);
        } else {
            JPanel slider = new JPanel(new FlowLayout(FlowLayout.LEFT, 6, 7));
            Arrays.asList(new JLabel("Detail"), detail, detailInWords).forEach(slider::add);
            page.add(Control.beside(null, buttons, slider), BorderLayout.NORTH);
            if (chosen.has("colour")) {
                page.add(textAndMaps);
                besideMaps();
            } else {
                page.add(mapsPlace);
            }
            showMaps();
        }
        page.revalidate();
        page.repaint();
    }

    /** Puts the text beside the maps. The divider stays where the user left it. */
    private void besideMaps() {
        int divider = textAndMaps.getDividerLocation();
        mapsPlace.setMinimumSize(new Dimension());
        textAndMaps.setLeftComponent(scrolledText);
        textAndMaps.setRightComponent(mapsPlace);
        textAndMaps.setDividerLocation(divider);
    }

    /** Shows the page's maps at the chosen detail. Python first draws those that it has not drawn yet. */
    private void showMaps() {
        int level = detail.getValue();
        detailInWords.setText(result.answer.texts("levels").get(level));
        int[] clusters = contents.getSelectedValue().ints("maps");
        if (clusters.length == 0 || detail.getValueIsAdjusting()) {
            return;
        }
        mapsPlace.removeAll();
        mapsPlace.revalidate();
        mapsPlace.repaint();
        Object[] missing = Arrays.stream(clusters).filter(each -> !drawn.containsKey(each + "/" + level)).boxed().toArray();
        if (missing.length == 0) {
            List<Message> maps = new ArrayList<>();
            Arrays.stream(clusters).forEach(each -> maps.add(drawn.get(each + "/" + level)));
            mapsPlace.add(new Maps(maps).panel);
            return;
        }
        Message options = new Message().with("level", level).with("maps", Arrays.asList(missing));
        start(bridge -> new Task("maps", result).run(bridge, options));
    }

    private void keepMaps(Result answered) {
        answered.answer.messages("maps").forEach(map -> drawn.put(map.text("cluster") + "/" + map.text("level"), map));
    }

    /** A link is a kind and a number, such as "case:17". */
    private void follow(HyperlinkEvent event) {
        if (event.getEventType() != HyperlinkEvent.EventType.ACTIVATED) {
            return;
        }
        String[] link = event.getDescription().split(":");
        if (link[0].equals("case")) {
            Tables.showTrace(panel, result.source.trace(Integer.parseInt(link[1])));
        } else if (link[0].equals("show")) {
            press(new Message().with("show", link[1]));
        } else {
            int place = scrolledText.getVerticalScrollBar().getValue();
            text.setText(contents.getSelectedValue().text("whole"));
            SwingUtilities.invokeLater(() -> scrolledText.getVerticalScrollBar().setValue(place));
        }
    }

    private JComponent row(List<Message> specs) {
        JPanel row = new JPanel(new FlowLayout(FlowLayout.LEFT, 6, specs.isEmpty() ? 0 : 4));
        specs.forEach(spec -> row.add(Control.button(spec.text("label"), () -> press(spec))));
        return row;
    }

    private void press(Message button) {
        status.setText("");
        if (button.has("show")) {
            if (!Workbench.show(context, result.contents().get(button.number("show")))) {
                status.setText("That was removed from the workspace.");
            }
        } else {
            start(bridge -> new Task(button.text("task"), result).runWithDialog(bridge, button.message("options"), this::confirm));
        }
    }

    /** Begins a task on another thread, unless one is under way. */
    private void start(Function<Bridge, Result> task) {
        if (!busy) {
            busy = true;
            cancelled = false;
            Bridge.background(() -> run(task));
        }
    }

    private void cancel() {
        cancelled = true;
    }

    private void run(Function<Bridge, Result> task) {
        Runnable outcome = () -> status.setText("");
        try (Bridge bridge = new Bridge(this::report, () -> cancelled)) {
            Result next = task.apply(bridge);
            Workbench.publishContents(context, next, result);
            outcome = () -> accept(next);
        } catch (CancellationException e) {
            // The user knows.
        } catch (CotraceException e) {
            outcome = () -> status.setText(e.getMessage());
        } finally {
            SwingUtilities.invokeLater(() -> {
                busy = false;
                working.setVisible(false);
            });
            SwingUtilities.invokeLater(outcome);
        }
    }

    private boolean report(String stage, double share) {
        SwingUtilities.invokeLater(() -> {
            working.setVisible(busy);
            status.setText(stage);
            bar.setValue((int) (share * Job.STEPS));
        });
        return true;
    }

    private boolean confirm(Form form) {
        FutureTask<Object> choice = new FutureTask<>(() -> {
            @SuppressWarnings("serial")
            JOptionPane pane = new JOptionPane(form.panel, JOptionPane.PLAIN_MESSAGE, JOptionPane.OK_CANCEL_OPTION) {
                @Override
                public void selectInitialValue() {
                    super.selectInitialValue();
                    form.focus();
                }
            };
            JDialog dialog = pane.createDialog(panel, form.title);
            dialog.setVisible(true);
            dialog.dispose();
            return pane.getValue();
        });
        SwingUtilities.invokeLater(choice);
        try {
            return Integer.valueOf(JOptionPane.OK_OPTION).equals(choice.get());
        } catch (InterruptedException | ExecutionException e) {
            throw new IllegalStateException(e);
        }
    }

    private void accept(Result next) {
        boolean viewable = !next.answer.messages("pages").isEmpty();
        status.setText(viewable ? "" : next.toString());
        if (viewable) {
            if (next.answer.has("labels")) {
                EventLogArray clusters = next.getClusters();
                Workbench.publish(context, next.answer.text("contents"), clusters, EventLogArray.class, result, result.source.source());
                Workbench.favour(context, clusters, false);
            }
            Workbench.publish(context, next.answer.text("title"), next, Result.class, result, result.source.source());
            Workbench.show(context, next);
        } else {
            keepMaps(next);
        }
        if (result.answer.has("levels")) {
            showMaps(); // the page or the detail may have changed meanwhile
        }
        if (next.answer.has("temporary")) {
            new File(next.answer.text("temporary")).deleteOnExit();
        }
    }
}
