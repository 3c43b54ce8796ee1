package cotrace.prom;

import java.awt.BorderLayout;
import java.awt.Color;
import java.awt.Dimension;
import java.awt.Font;
import java.awt.Insets;
import java.awt.event.KeyAdapter;
import java.awt.event.KeyEvent;
import java.awt.event.MouseAdapter;
import java.awt.event.MouseEvent;
import java.io.File;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.IntConsumer;
import java.util.function.IntPredicate;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import javax.swing.BorderFactory;
import javax.swing.DefaultListCellRenderer;
import javax.swing.JButton;
import javax.swing.JCheckBox;
import javax.swing.JComboBox;
import javax.swing.JComponent;
import javax.swing.JFileChooser;
import javax.swing.JLabel;
import javax.swing.JList;
import javax.swing.JPanel;
import javax.swing.JRadioButton;
import javax.swing.JScrollPane;
import javax.swing.JTextArea;
import javax.swing.JTextField;
import javax.swing.JToggleButton;
import javax.swing.event.DocumentEvent;
import javax.swing.event.DocumentListener;
import javax.swing.text.JTextComponent;

/** The means to enter one field of a form. */
final class Control {
    static final int LINE = 22;
    private static final int WIDTH = 340;
    /** A list with more choices than this gets a filter, and takes the room that its tab has left. */
    private static final int SHORT_LIST = 6;

    final JComponent component;
    Supplier<Object> value;
    /** Its line of text, if that is what the user enters. */
    JTextField typed;

    private final String kind;
    private final Runnable onEdit;
    private final List<String> choices;
    private final List<String> labels;

    Control(Message field, Runnable onEdit) {
        this.onEdit = onEdit;
        kind = field.text("control");
        choices = field.texts("choices");
        labels = field.texts("labels");
        component = make(field);
        component.setPreferredSize(new Dimension(WIDTH, component.getPreferredSize().height));
    }

    /** Whether it is the better for more height. */
    boolean grows() {
        return kind.equals("table") || !kind.equals("one") && labels.size() > SHORT_LIST;
    }

    private JComponent make(Message field) {
        switch (kind) {
            case "flag":
                return flag(field.flag("value"));
            case "one":
                return menu(field.text("value"));
            case "pick":
                return pick(field.text("value"));
            case "some":
                return ticks(field.texts("value"));
            case "sequence":
                return sequence(field.texts("value"));
            case "lines":
                return lines(field.text("value"));
            case "table":
                return Tables.answers(field, this, onEdit);
            case "path":
                return path(field.text("value"));
            default:
                return text(field.text("value"));
        }
    }

    private JComponent flag(boolean set) {
        JCheckBox box = new JCheckBox("", set);
        box.addActionListener(event -> onEdit.run());
        value = box::isSelected;
        return box;
    }

    private JTextField text(String content) {
        typed = new JTextField(content);
        onTyping(typed, onEdit);
        value = typed::getText;
        return typed;
    }

    private JComponent lines(String content) {
        JTextArea text = new JTextArea(content, 4, 0);
        onTyping(text, onEdit);
        value = text::getText;
        return scrolling(text);
    }

    private JComponent path(String content) {
        JTextField text = text(content);
        return beside(null, text, button("Browse...", () -> {
            JFileChooser chooser = new JFileChooser(new File(text.getText()));
            chooser.setFileSelectionMode(JFileChooser.FILES_AND_DIRECTORIES);
            if (chooser.showDialog(text, "Choose") == JFileChooser.APPROVE_OPTION) {
                text.setText(chooser.getSelectedFile().getPath());
            }
        }));
    }

    private JComponent menu(String chosen) {
        JComboBox<String> box = new JComboBox<>(labels.toArray(new String[0]));
        box.setRenderer(literal(new DefaultListCellRenderer()));
        box.setSelectedIndex(Math.max(0, choices.indexOf(chosen)));
        box.addActionListener(event -> onEdit.run());
        value = () -> choices.get(box.getSelectedIndex());
        return box;
    }

    private JComponent pick(String first) {
        int[] chosen = {Math.max(0, choices.indexOf(first))};
        value = () -> choices.get(chosen[0]);
        return list(new JRadioButton(), i -> i == chosen[0], i -> chosen[0] = i);
    }

    private JComponent ticks(List<String> chosen) {
        value = () -> new ArrayList<>(chosen);
        return list(new JCheckBox(), i -> chosen.contains(choices.get(i)), i -> {
            if (!chosen.remove(choices.get(i))) {
                chosen.add(choices.get(i));
            }
        });
    }

    /** Each click adds a step. The form's note shows them all. */
    private JComponent sequence(List<String> steps) {
        value = () -> new ArrayList<>(steps);
        JComponent list = list(new JCheckBox(), i -> steps.contains(choices.get(i)), i -> steps.add(choices.get(i)));
        list.add(button("Remove the last step", () -> {
            steps.subList(Math.max(0, steps.size() - 1), steps.size()).clear();
            list.repaint();
            onEdit.run();
        }), BorderLayout.SOUTH);
        return list;
    }

    /** The choices, each drawn as `cell`. A click or the space bar chooses one. */
    private JComponent list(JToggleButton cell, IntPredicate ticked, IntConsumer choose) {
        JList<Integer> list = new JList<>(matching(""));
        list.setFixedCellHeight(LINE);
        list.setFixedCellWidth(WIDTH - 2 * LINE);
        list.setVisibleRowCount(labels.size() > SHORT_LIST ? 3 : labels.size());
        list.setCellRenderer((owner, choice, index, selected, focused) -> {
            literal(cell).setText(labels.get(choice));
            cell.setToolTipText(" " + labels.get(choice));
            cell.setSelected(ticked.test(choice));
            cell.setEnabled(owner.isEnabled());
            cell.setBackground(focused ? owner.getSelectionBackground() : owner.getBackground());
            return cell;
        });
        onChoosing(list, () -> {
            if (list.isEnabled() && !list.isSelectionEmpty()) {
                choose.accept(list.getSelectedValue());
                list.repaint();
                onEdit.run();
            }
        });
        JPanel panel = new JPanel(new BorderLayout(0, 2));
        panel.add(scrolling(list));
        if (labels.size() > SHORT_LIST) {
            JTextField filter = new JTextField();
            onTyping(filter, () -> list.setListData(matching(filter.getText())));
            panel.add(beside(new JLabel("Filter"), filter, null), BorderLayout.NORTH);
        }
        return panel;
    }

    private Integer[] matching(String filter) {
        String part = filter.toLowerCase(Locale.ROOT);
        IntPredicate matches = i -> labels.get(i).toLowerCase(Locale.ROOT).contains(part);
        return IntStream.range(0, labels.size()).filter(matches).boxed().toArray(Integer[]::new);
    }

    private static void onChoosing(JList<?> list, Runnable action) {
        list.addMouseListener(new MouseAdapter() {
            @Override
            public void mouseReleased(MouseEvent event) {
                action.run();
            }
        });
        list.addKeyListener(new KeyAdapter() {
            @Override
            public void keyTyped(KeyEvent event) {
                if (event.getKeyChar() == ' ') {
                    action.run();
                }
            }
        });
    }

    private static void onTyping(JTextComponent text, Runnable action) {
        text.getDocument().addDocumentListener(new DocumentListener() {
            @Override public void insertUpdate(DocumentEvent event) { action.run(); }
            @Override public void removeUpdate(DocumentEvent event) { action.run(); }
            @Override public void changedUpdate(DocumentEvent event) {}
        });
    }

    static JPanel beside(JComponent left, JComponent middle, JComponent right) {
        JPanel row = new JPanel(new BorderLayout(6, 0));
        row.add(middle);
        if (left != null) {
            row.add(left, BorderLayout.WEST);
        }
        if (right != null) {
            row.add(right, BorderLayout.EAST);
        }
        return row;
    }

    static JButton button(String label, Runnable action) {
        JButton button = literal(new JButton());
        button.setText(label);
        button.addActionListener(event -> action.run());
        return button;
    }

    /** A button for the corner of something else. */
    static JComponent smallButton(String label, Runnable action) {
        JButton button = button(label, action);
        button.setMargin(new Insets(0, 3, 0, 3));
        JPanel corner = new JPanel(new BorderLayout());
        corner.setBackground(Color.WHITE);
        corner.add(button, BorderLayout.SOUTH);
        return corner;
    }

    /** Swing would render a log's text that starts with an html tag. */
    static <T extends JComponent> T literal(T component) {
        component.putClientProperty("html.disable", true);
        return component;
    }

    static JScrollPane scrolling(JComponent content) {
        JScrollPane pane = new JScrollPane(content);
        pane.getVerticalScrollBar().setUnitIncrement(LINE);
        return pane;
    }

    static JTextArea paragraph(String text) {
        JTextArea area = new JTextArea(text);
        area.setLineWrap(true);
        area.setWrapStyleWord(true);
        area.setEditable(false);
        area.setFocusable(false);
        area.setOpaque(false);
        area.setDisabledTextColor(Color.GRAY);
        area.setBorder(BorderFactory.createEmptyBorder());
        area.setFont(new Font(Font.SANS_SERIF, Font.PLAIN, 11));
        return area;
    }
}
