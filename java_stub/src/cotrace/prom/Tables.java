package cotrace.prom;

import java.awt.BorderLayout;
import java.awt.Component;
import java.awt.Dimension;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import javax.swing.JComponent;
import javax.swing.JDialog;
import javax.swing.JOptionPane;
import javax.swing.JPanel;
import javax.swing.JTable;
import javax.swing.JTextArea;
import javax.swing.JTextField;
import javax.swing.table.DefaultTableCellRenderer;
import javax.swing.table.DefaultTableModel;
import org.deckfour.xes.model.XTrace;

/** The two tables of the plugins: one case's events, and the cases that the user is asked to name. */
final class Tables {
    private static final int WIDEST_COLUMN = 480;

    private Tables() {}

    /** Opens a window with a trace's attributes, and a row for each of its events. */
    static void showTrace(Component owner, XTrace trace) {
        Set<String> keys = new LinkedHashSet<>(Arrays.asList("concept:name", "lifecycle:transition", "time:timestamp"));
        trace.forEach(event -> keys.addAll(event.getAttributes().keySet()));
        keys.removeIf(key -> trace.stream().noneMatch(event -> event.getAttributes().containsKey(key)));
        Object[][] rows = trace.stream()
                .map(event -> keys.stream().map(key -> Objects.toString(event.getAttributes().get(key), "")).toArray())
                .toArray(Object[][]::new);
        JTable table = table(rows, keys.toArray(), -1);
        table.setAutoResizeMode(JTable.AUTO_RESIZE_OFF);
        String own = trace.getAttributes().values().stream().map(each -> each.getKey() + ": " + each).collect(Collectors.joining("; "));
        JPanel panel = withText(table, Control.paragraph(own));
        panel.setPreferredSize(new Dimension(900, 440));
        JDialog dialog = new JOptionPane(panel).createDialog(owner, "Case " + trace.getAttributes().get("concept:name"));
        dialog.setModal(false);
        dialog.setResizable(true);
        dialog.setVisible(true);
    }

    /** A form's table, whose last column the user fills in. The text below it is the selected row's `detail`. */
    static JComponent answers(Message field, Control control, Runnable onEdit) {
        List<Message> rows = field.messages("rows");
        List<String> header = field.texts("header");
        Message given = field.message("value");
        int last = header.size() - 1;
        JTable table = table(rows.stream().map(row -> cells(row, given)).toArray(Object[][]::new), header.toArray(), last);
        table.getColumnModel().getColumn(last).setMinWidth(WIDEST_COLUMN / 4);
        table.putClientProperty("terminateEditOnFocusLost", true);
        table.getModel().addTableModelListener(event -> onEdit.run());
        JTextArea detail = Control.paragraph("");
        table.getSelectionModel().addListSelectionListener(event -> {
            detail.setText(table.getSelectedRow() < 0 ? "" : rows.get(table.getSelectedRow()).text("detail"));
            detail.setCaretPosition(0);
        });
        table.getColumnModel().getSelectionModel().addListSelectionListener(event -> table.setColumnSelectionInterval(last, last));
        table.changeSelection(0, last, false, false);
        control.value = () -> {
            Message answers = new Message();
            for (int row = 0; row < rows.size(); row++) {
                JTextField editor = table.getEditingRow() == row ? (JTextField) table.getEditorComponent() : null;
                answers.with(rows.get(row).text("key"), editor == null ? table.getValueAt(row, last) : editor.getText());
            }
            return answers;
        };
        return withText(table, detail);
    }

    private static Object[] cells(Message row, Message given) {
        List<String> cells = new ArrayList<>(row.texts("cells"));
        cells.add(Objects.toString(given.text(row.text("key")), ""));
        return cells.toArray();
    }

    /** A table whose columns are as wide as their texts, and of which only the one `editable` can be changed. */
    @SuppressWarnings("serial")
    private static JTable table(Object[][] rows, Object[] header, int editable) {
        JTable table = new JTable(new DefaultTableModel(rows, header) {
            @Override
            public boolean isCellEditable(int row, int column) {
                return column == editable;
            }
        });
        table.setDefaultRenderer(Object.class, Control.literal(new DefaultTableCellRenderer()));
        Control.literal((JComponent) table.getTableHeader().getDefaultRenderer());
        table.getTableHeader().setReorderingAllowed(false);
        table.setRowHeight(Control.LINE);
        table.setPreferredScrollableViewportSize(new Dimension());
        for (int column = 0; column < header.length; column++) {
            int width = table.getFontMetrics(table.getFont()).stringWidth(header[column].toString());
            for (Object[] row : rows) {
                width = Math.max(width, table.getFontMetrics(table.getFont()).stringWidth(row[column].toString()));
            }
            table.getColumnModel().getColumn(column).setPreferredWidth(Math.min(width + Control.LINE, WIDEST_COLUMN));
            table.getColumnModel().getColumn(column).setMinWidth(Math.min(width + Control.LINE / 2, WIDEST_COLUMN / 6));
        }
        return table;
    }

    private static JPanel withText(JTable table, JTextArea text) {
        text.setRows(5);
        text.setFont(table.getFont());
        JPanel panel = new JPanel(new BorderLayout(0, 4));
        panel.add(Control.scrolling(table));
        panel.add(Control.scrolling(text), BorderLayout.SOUTH);
        return panel;
    }
}
