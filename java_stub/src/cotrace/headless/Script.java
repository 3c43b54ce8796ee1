package cotrace.headless;

import java.io.File;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.processmining.contexts.cli.CLIContext;
import org.processmining.contexts.cli.CLIPluginContext;
import org.processmining.contexts.scripting.ScriptExecutor;
import org.processmining.framework.boot.Boot;
import org.processmining.framework.plugin.PluginContext;
import org.processmining.framework.plugin.annotations.Bootable;
import org.processmining.framework.util.CommandLineArgumentList;
import org.processmining.framework.util.PathHacker;

/**
 * Runs a script as ProM's own command line does, but from the user's folder, without ProM's talk of
 * its packages, and without idling afterwards. The arguments are the script's file and its own.
 */
public final class Script {
    private static final PrintStream OUT = System.out;
    private static final PrintStream ERR = System.err;
    private static final boolean VERBOSE = Boolean.getBoolean("cotrace.verbose");

    public static void main(String[] arguments) {
        int status = 1;
        try {
            run(arguments[0], new ArrayList<>(Arrays.asList(arguments).subList(1, arguments.length)));
            status = 0;
        } catch (Throwable failure) {
            ERR.println(arguments[0] + " failed: " + failure);
            if (VERBOSE) {
                failure.printStackTrace(ERR);
            }
        }
        System.exit(status);
    }

    /** Where ProM ends up after it has found its plugins, also when Python starts it. */
    @Bootable
    public Object booted(CommandLineArgumentList arguments) {
        return null;
    }

    private static void run(String file, List<String> arguments) throws Throwable {
        String script = new String(Files.readAllBytes(Paths.get(file)), StandardCharsets.UTF_8);
        if (!VERBOSE) {
            PrintStream nowhere = new PrintStream(new OutputStream() {
                @Override
                public void write(int ignored) {}
            });
            System.setOut(nowhere);
            System.setErr(nowhere);
        }
        // ProM reads these from the ProM.ini of the working folder, which here has none.
        Boot.PROM_USER_FOLDER = System.getProperty("cotrace.prom");
        Boot.PACKAGE_FOLDER = System.getProperty("cotrace.packages");
        Boot.LIB_FOLDER = System.getProperty("cotrace.lib");
        Boot.VERBOSE = VERBOSE ? Boot.Level.ALL : Boot.Level.NONE;
        PathHacker.addLibraryPathFromDirectory(new File(Boot.LIB_FOLDER));
        Boot.boot(Script.class, CLIPluginContext.class);
        PluginContext context = new CLIPluginContext(new CLIContext(), "script");
        ScriptExecutor executor = new ScriptExecutor(context);
        executor.bind("arguments", arguments);
        System.setOut(VERBOSE ? OUT : new OwnLines());
        System.setErr(ERR);
        executor.execute(script);
    }

    /** Standard output without the lines in which ProM says that a plugin starts or a file is written. */
    private static final class OwnLines extends PrintStream {
        OwnLines() {
            super(OUT, true);
        }

        @Override
        public void println(String line) {
            String caller = new Throwable().getStackTrace()[1].getClassName();
            if (!caller.startsWith("org.processmining.") && !caller.startsWith("org.deckfour.")) {
                super.println(line);
            }
        }
    }
}
