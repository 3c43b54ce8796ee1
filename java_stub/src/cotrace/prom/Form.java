package cotrace.prom;

import java.awt.BorderLayout;
import java.awt.Color;
import java.awt.Dimension;
import java.awt.Font;
import java.awt.GridBagConstraints;
import java.awt.GridBagLayout;
import java.awt.GridLayout;
import java.awt.Insets;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import javax.swing.BorderFactory;
import javax.swing.DefaultListCellRenderer;
import javax.swing.JCheckBox;
import javax.swing.JComboBox;
import javax.swing.JComponent;
import javax.swing.JLabel;
import javax.swing.JPanel;
import javax.swing.JScrollPane;
import javax.swing.JTabbedPane;
import javax.swing.JTextArea;
import javax.swing.JTextField;

/** A page of the wizard, drawn from Python's description of its fields. */
final class Form {
    private static final int WIDTH = 300;
    private static final int LINE = 22;
    private static final int LISTED = 5;

    final JPanel panel = new JPanel(new BorderLayout(0, 8));
    private final Map<String, Supplier<Object>> readers = new LinkedHashMap<>();

    Form(Message page, String complaint) {
        JTabbedPane tabs = new JTabbedPane();
        for (Message tab : page.messages("tabs")) {
            tabs.addTab(tab.text("title"), rows(tab.messages("fields")));
        }
        JTextArea note = paragraph(complaint == null ? page.text("note") : complaint);
        note.setForeground(complaint == null ? Color.BLACK : new Color(0x8b0000));
        note.setFont(note.getFont().deriveFont(complaint == null ? Font.PLAIN : Font.BOLD, 13f));
        panel.setOpaque(false);
        panel.setPreferredSize(new Dimension(770, 470));
        panel.add(note, BorderLayout.NORTH);
        panel.add(tabs, BorderLayout.CENTER);
    }

    /** Copies what the user has entered, unchecked, into the options. */
    void enter(Message options) {
        readers.forEach((name, reader) -> options.with(name, reader.get()));
    }

    private JComponent rows(List<Message> fields) {
        JPanel rows = new JPanel(new GridBagLayout());
        GridBagConstraints place = new GridBagConstraints();
        place.anchor = GridBagConstraints.NORTHWEST;
        place.insets = new Insets(5, 8, 5, 8);
        place.gridy = 0;
        for (Message field : fields) {
            place.weightx = 0;
            rows.add(new JLabel(field.text("label")), place);
            rows.add(control(field), place);
            place.weightx = 1;
            JTextArea help = paragraph(field.text("help"));
            help.setSize(WIDTH, LINE);
            rows.add(sized(help, help.getPreferredSize().height), place);
            place.gridy++;
        }
        JPanel top = new JPanel(new BorderLayout());
        top.add(rows, BorderLayout.NORTH);
        return scrolling(top);
    }

    private JComponent control(Message field) {
        String name = field.text("name");
        switch (field.text("control")) {
            case "flag":
                JCheckBox box = new JCheckBox("", field.flag("value"));
                readers.put(name, box::isSelected);
                return box;
            case "one":
                return oneOf(field);
            case "some":
                return someOf(field);
            default:
                JTextField text = new JTextField(field.text("value"));
                readers.put(name, text::getText);
                return sized(text, LINE);
        }
    }

    private JComponent oneOf(Message field) {
        List<String> choices = field.texts("choices");
        JComboBox<String> box = new JComboBox<>(field.texts("labels").toArray(new String[0]));
        box.setRenderer(literal(new DefaultListCellRenderer()));
        box.setSelectedIndex(Math.max(0, choices.indexOf(field.text("value"))));
        readers.put(field.text("name"), () -> choices.get(box.getSelectedIndex()));
        return sized(box, LINE);
    }

    private JComponent someOf(Message field) {
        List<String> chosen = field.texts("value");
        List<JCheckBox> boxes = new ArrayList<>();
        JPanel list = new JPanel(new GridLayout(0, 1));
        for (String choice : field.texts("choices")) {
            JCheckBox box = literal(new JCheckBox());
            box.setText(choice);
            box.setSelected(chosen.contains(choice));
            box.setPreferredSize(new Dimension(box.getPreferredSize().width, LINE));
            boxes.add(box);
            list.add(box);
        }
        readers.put(
                field.text("name"),
                () -> boxes.stream().filter(JCheckBox::isSelected).map(JCheckBox::getText).collect(Collectors.toList()));
        return sized(scrolling(list), Math.min(boxes.size(), LISTED) * LINE + 4);
    }

    /** Swing would render a log's text that starts with an html tag. */
    private static <T extends JComponent> T literal(T component) {
        component.putClientProperty("html.disable", true);
        return component;
    }

    private static JComponent sized(JComponent control, int height) {
        control.setPreferredSize(new Dimension(WIDTH, height));
        control.setMinimumSize(control.getPreferredSize());
        return control;
    }

    private static JScrollPane scrolling(JComponent content) {
        JScrollPane pane = new JScrollPane(content);
        pane.getVerticalScrollBar().setUnitIncrement(LINE);
        return pane;
    }

    private static JTextArea paragraph(String text) {
        JTextArea area = new JTextArea(text);
        area.setLineWrap(true);
        area.setWrapStyleWord(true);
        area.setEditable(false);
        area.setFocusable(false);
        area.setOpaque(false);
        area.setBorder(BorderFactory.createEmptyBorder());
        area.setFont(new Font(Font.SANS_SERIF, Font.PLAIN, 11));
        return area;
    }
}
