package cotrace.prom;

import java.awt.BorderLayout;
import java.awt.Color;
import java.awt.GridLayout;
import java.awt.event.ComponentAdapter;
import java.awt.event.ComponentEvent;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import javax.swing.BorderFactory;
import javax.swing.JComponent;
import javax.swing.JFileChooser;
import javax.swing.JOptionPane;
import javax.swing.JPanel;
import javax.swing.JTextArea;
import javax.swing.filechooser.FileNameExtensionFilter;

/** Process maps side by side, each with its caption and a button that saves it. */
final class Maps {
    /** The lines of a caption that show without scrolling. */
    private static final int CAPTION_LINES = 3;

    private static File folder;

    final JPanel panel = new JPanel(new GridLayout(1, 0));
    private final List<Picture> pictures = new ArrayList<>();

    Maps(List<Message> maps) {
        maps.forEach(map -> panel.add(framed(map)));
        panel.addComponentListener(new ComponentAdapter() {
            @Override
            public void componentResized(ComponentEvent event) {
                panel.setLayout(new GridLayout(bestRows(), 0, 2, 2));
                panel.revalidate();
            }
        });
    }

    private JComponent framed(Message map) {
        Picture picture = new Picture(map.bytes("png"));
        pictures.add(picture);
        JTextArea caption = Control.paragraph(map.text("caption"));
        JComponent lines = Control.scrolling(caption);
        caption.setRows(CAPTION_LINES);
        caption.setOpaque(true);
        lines.setBorder(BorderFactory.createEmptyBorder(0, 4, 0, 0));
        lines.setBackground(Color.WHITE);
        JPanel below = Control.beside(null, lines, Control.smallButton("Save...", () -> save(map)));
        below.setBackground(Color.WHITE);
        JPanel frame = new JPanel(new BorderLayout());
        frame.add(picture);
        frame.add(below, BorderLayout.SOUTH);
        return frame;
    }

    /** The number of rows in which the pictures come out largest. */
    private int bestRows() {
        ToDoubleFunction<Integer> size = rows -> {
            double width = panel.getWidth() / Math.ceil((double) pictures.size() / rows);
            double height = Math.max(1, panel.getHeight() / rows - 16 * CAPTION_LINES);
            return pictures.stream().mapToDouble(each -> Math.log(each.fit(width, height))).sum();
        };
        return IntStream.rangeClosed(1, pictures.size()).boxed().max(Comparator.comparingDouble(size)).get();
    }

    /** The file's ending decides the format; without one, the chosen type of file does. */
    private void save(Message map) {
        JFileChooser chooser = new JFileChooser(folder);
        chooser.setDialogTitle("Save the map as SVG or PNG");
        chooser.setAcceptAllFileFilterUsed(false);
        chooser.addChoosableFileFilter(new FileNameExtensionFilter("SVG picture", "svg"));
        chooser.addChoosableFileFilter(new FileNameExtensionFilter("PNG picture", "png"));
        chooser.setSelectedFile(new File(map.text("file")));
        if (chooser.showSaveDialog(panel) != JFileChooser.APPROVE_OPTION) {
            return;
        }
        String path = chooser.getSelectedFile().getPath();
        if (!path.matches("(?is).*\\.(svg|png)")) {
            path += "." + ((FileNameExtensionFilter) chooser.getFileFilter()).getExtensions()[0];
        }
        File file = new File(path);
        folder = file.getParentFile();
        String question = "Replace " + file + "?";
        if (file.exists() && JOptionPane.showConfirmDialog(panel, question, "cotrace", JOptionPane.YES_NO_OPTION) != JOptionPane.YES_OPTION) {
            return;
        }
        try {
            Files.write(file.toPath(), map.bytes(path.substring(path.length() - 3).toLowerCase(Locale.ROOT)));
        } catch (IOException e) {
            JOptionPane.showMessageDialog(panel, "Cannot write " + file + "; choose another place.", "cotrace", JOptionPane.ERROR_MESSAGE);
        }
    }
}
