package cotrace.prom;

import java.awt.BorderLayout;
import java.awt.Color;
import java.awt.Component;
import java.awt.Container;
import java.awt.Dimension;
import java.awt.Font;
import java.awt.GridBagConstraints;
import java.awt.GridBagLayout;
import java.awt.Insets;
import java.awt.Rectangle;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.UnaryOperator;
import javax.swing.BorderFactory;
import javax.swing.Box;
import javax.swing.JComponent;
import javax.swing.JLabel;
import javax.swing.JPanel;
import javax.swing.JTabbedPane;
import javax.swing.JTextArea;
import javax.swing.Scrollable;
import javax.swing.SwingUtilities;
import javax.swing.Timer;

/**
 * A dialog, drawn from cotrace_prom/plugin/forms.py's description. After each edit Python says anew
 * which fields apply and what will run.
 */
final class Form {
    private static final int PAUSE_MILLISECONDS = 200;
    private static final Color OBJECTION = new Color(0x8b0000);

    final String title;
    final JPanel panel = new JPanel(new BorderLayout(0, 8));
    private final JTextArea note = Control.paragraph("");
    private final Map<String, Row> rows = new LinkedHashMap<>();
    /** By tab, the line that says what turns it on. */
    private final Map<String, JLabel> offs = new LinkedHashMap<>();
    private final List<String> edited = new ArrayList<>();
    private final ExecutorService asker = Executors.newSingleThreadExecutor();
    private final Timer pause;

    /** `python` gives the description for the present entries. */
    Form(Message page, UnaryOperator<Message> python) {
        title = page.text("title");
        pause = new Timer(PAUSE_MILLISECONDS, event -> update(python));
        pause.setRepeats(false);
        JTabbedPane tabs = new JTabbedPane();
        for (Message tab : page.messages("tabs")) {
            tabs.addTab(tab.text("title"), tab(tab));
        }
        tabs.setSelectedIndex(page.number("tab"));
        note.setRows(3);
        panel.setOpaque(false);
        panel.setPreferredSize(new Dimension(790, page.number("height")));
        panel.add(note, BorderLayout.NORTH);
        panel.add(tabs.getTabCount() > 1 ? tabs : tabs.getComponentAt(0), BorderLayout.CENTER);
        showNotes(page);
    }

    /** What the user has entered, unchecked. */
    Message entries() {
        Message entries = new Message();
        rows.forEach((name, row) -> entries.with(name, row.control.value.get()));
        return entries;
    }

    /** Lets typing go to the first text field that applies. */
    void focus() {
        for (Row row : rows.values()) {
            if (row.control.typed != null && row.holder.isEnabled()) {
                row.control.typed.selectAll();
                row.control.typed.requestFocusInWindow();
                return;
            }
        }
    }

    void close() {
        pause.stop();
        asker.shutdown();
    }

    private void update(UnaryOperator<Message> python) {
        Message entries = entries().with("edited fields", new ArrayList<>(edited));
        edited.clear();
        if (!asker.isShutdown()) {
            asker.execute(() -> {
                Message page = python.apply(entries);
                SwingUtilities.invokeLater(() -> show(page));
            });
        }
    }

    private void show(Message page) {
        for (Message tab : page.messages("tabs")) {
            tab.messages("fields").forEach(field -> rows.get(field.text("name")).show(field));
        }
        showNotes(page);
    }

    private void showNotes(Message page) {
        note.setText(page.text("note"));
        note.setForeground(page.flag("objection") ? OBJECTION : Color.BLACK);
        note.setFont(note.getFont().deriveFont(page.flag("objection") ? Font.BOLD : Font.PLAIN, 13f));
        for (Message tab : page.messages("tabs")) {
            offs.get(tab.text("title")).setText(tab.text("off"));
            offs.get(tab.text("title")).setVisible(!tab.text("off").isEmpty());
        }
    }

    /** A tab's rows, which scroll only if they do not fit. The lists share the height that is left. */
    private JComponent tab(Message tab) {
        JPanel grid = new Grid();
        GridBagConstraints place = new GridBagConstraints();
        place.anchor = GridBagConstraints.NORTHWEST;
        place.insets = new Insets(4, 8, 4, 8);
        place.gridy = 0;
        for (Message field : tab.messages("fields")) {
            Row row = new Row(field);
            rows.put(field.text("name"), row);
            row.addTo(grid, (GridBagConstraints) place.clone());
            place.gridy++;
        }
        place.weighty = Double.MIN_NORMAL; // this row takes the height only if no list does
        place.insets = new Insets(0, 0, 0, 0);
        grid.add(Box.createGlue(), place);
        JLabel off = new JLabel();
        off.setBorder(BorderFactory.createEmptyBorder(6, 8, 6, 8));
        offs.put(tab.text("title"), off);
        JPanel whole = new JPanel(new BorderLayout());
        whole.add(off, BorderLayout.NORTH);
        whole.add(Control.scrolling(grid));
        return whole;
    }

    /** A grid that fills its scroll pane. */
    @SuppressWarnings("serial")
    private static final class Grid extends JPanel implements Scrollable {
        Grid() {
            super(new GridBagLayout());
        }

        @Override public Dimension getPreferredScrollableViewportSize() { return getPreferredSize(); }
        @Override public int getScrollableUnitIncrement(Rectangle shown, int axis, int way) { return Control.LINE; }
        @Override public int getScrollableBlockIncrement(Rectangle shown, int axis, int way) { return shown.height; }
        @Override public boolean getScrollableTracksViewportWidth() { return getParent().getWidth() > getPreferredSize().width; }
        @Override public boolean getScrollableTracksViewportHeight() { return getParent().getHeight() > getPreferredSize().height; }
    }

    private static void enable(Component component, boolean enabled) {
        component.setEnabled(enabled);
        if (component instanceof Container) {
            for (Component child : ((Container) component).getComponents()) {
                enable(child, enabled);
            }
        }
    }

    /** One field: its label, its control and its help. A field without a label takes the whole width. */
    private final class Row {
        private static final int HELP_WIDTH = 230;

        final JLabel label;
        final JPanel holder = new JPanel(new BorderLayout());
        final JTextArea help = Control.paragraph("");
        Control control;

        Row(Message field) {
            label = new JLabel(field.text("label"));
            show(field);
        }

        void addTo(JPanel grid, GridBagConstraints place) {
            boolean alone = label.getText().isEmpty();
            if (!alone) {
                grid.add(label, place);
            }
            place.weighty = control.grows() ? 1 : 0;
            place.fill = control.grows() ? GridBagConstraints.BOTH : GridBagConstraints.HORIZONTAL;
            place.weightx = 1;
            grid.add(holder, place);
            if (!alone) {
                place.weightx = 0;
                place.fill = GridBagConstraints.NONE;
                grid.add(help, place);
            }
        }

        /** A field that comes with a `control` is made anew. */
        void show(Message field) {
            if (field.has("control")) {
                control = new Control(field, () -> {
                    edited.add(field.text("name"));
                    pause.restart();
                });
                holder.removeAll();
                holder.add(control.component);
                holder.revalidate();
            }
            help.setText(field.text("help"));
            help.setPreferredSize(null);
            help.setSize(HELP_WIDTH, 1);
            help.setPreferredSize(new Dimension(HELP_WIDTH, help.getPreferredSize().height));
            enable(label, field.flag("enabled"));
            enable(holder, field.flag("enabled"));
        }
    }
}
