package cotrace.prom;

import java.awt.GraphicsEnvironment;
import java.io.File;
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.prefs.Preferences;
import javax.swing.JFileChooser;
import javax.swing.JOptionPane;
import javax.swing.JTextArea;

/** Finds the cotrace that does the plugins' work. */
final class Locator {
    private static final String PROGRAM = File.separatorChar == '\\' ? "cotrace.exe" : "cotrace";
    private static final String NOT_FOUND = "These plugins need the program cotrace, which is not on the path or in uv's folder.";
    private static final String HOW = "To get it, install uv (docs.astral.sh/uv), download cotrace, and run in its folder: "
            + "uv tool install --python 3.12 .";

    private Locator() {}

    /** The command that starts the worker, but for the stub's hash. */
    static List<String> command() {
        String python = recordedPython();
        if (python != null) {
            return new ArrayList<>(Arrays.asList(python, "-P", "-m", "cotrace_prom.plugin.worker"));
        }
        return new ArrayList<>(Arrays.asList(program().getPath(), "prom", "serve"));
    }

    /** What `cotrace prom install` recorded. The Package Manager records nothing; then it is the Python that started ProM, if one did. */
    private static String recordedPython() {
        try {
            Path jar = Paths.get(Locator.class.getProtectionDomain().getCodeSource().getLocation().toURI());
            return new String(Files.readAllBytes(jar.resolveSibling("python.txt")), StandardCharsets.UTF_8).trim();
        } catch (IOException | URISyntaxException e) {
            return System.getProperty("cotrace.python");
        }
    }

    private static File program() {
        Preferences preferences = Preferences.userNodeForPackage(Locator.class);
        File chosen = new File(preferences.get("program", ""));
        if (chosen.isFile()) {
            return chosen;
        }
        for (String folder : folders()) {
            File candidate = new File(folder, PROGRAM);
            if (candidate.isAbsolute() && candidate.isFile()) {
                return candidate;
            }
        }
        chosen = ask();
        preferences.put("program", chosen.getPath());
        return chosen;
    }

    /** The path, then the places where uv puts a tool. A ProM started from the desktop may lack them. */
    private static List<String> folders() {
        String path = Objects.toString(System.getenv("PATH"), "").replace("\"", "");
        List<String> folders = new ArrayList<>(Arrays.asList(path.split(File.pathSeparator)));
        folders.add(System.getenv("UV_TOOL_BIN_DIR"));
        folders.add(System.getenv("XDG_BIN_HOME"));
        if (System.getenv("XDG_DATA_HOME") != null) {
            folders.add(System.getenv("XDG_DATA_HOME") + "/../bin");
        }
        folders.add(System.getProperty("user.home") + "/.local/bin");
        folders.removeIf(Objects::isNull);
        return folders;
    }

    private static File ask() {
        if (GraphicsEnvironment.isHeadless()) {
            throw new CotraceException(NOT_FOUND + " " + HOW);
        }
        JTextArea text = new JTextArea(NOT_FOUND + "\n\n" + HOW.replace(": ", ":\n    ") + "\n\nIf you have it, show where.");
        text.setEditable(false);
        text.setOpaque(false);
        Object[] answers = {"Locate " + PROGRAM + "...", "Cancel"};
        JFileChooser chooser = new JFileChooser();
        chooser.setFileHidingEnabled(false);
        while (JOptionPane.showOptionDialog(
                null, text, "cotrace", JOptionPane.DEFAULT_OPTION, JOptionPane.QUESTION_MESSAGE, null, answers, null) == 0) {
            boolean picked = chooser.showOpenDialog(null) == JFileChooser.APPROVE_OPTION;
            if (picked && chooser.getSelectedFile().isFile() && chooser.getSelectedFile().getName().equalsIgnoreCase(PROGRAM)) {
                return chooser.getSelectedFile();
            }
        }
        throw new CancellationException();
    }
}
