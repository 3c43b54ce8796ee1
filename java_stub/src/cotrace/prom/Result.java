package cotrace.prom;

import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;

/** What Python said of a run: the second result of every cotrace plugin. */
public final class Result {
    final String html;
    final String report;
    private final String text;
    private final int[] labels;

    Result(Message answer) {
        html = answer.text("html");
        report = answer.text("report");
        text = answer.text("text");
        labels = answer.has("labels") ? answer.ints("labels") : new int[0];
    }

    /** Each trace's cluster, from 1, in the log's order; empty unless the run clustered. */
    public int[] getLabels() {
        return labels.clone();
    }

    /** Writes the full report, which a run makes when its option "report" is set. */
    public void saveReport(File file) throws IOException {
        if (report == null) {
            throw new CotraceException("This run made no report; cluster with the option \"report\" set to true.");
        }
        Files.write(file.toPath(), report.getBytes(StandardCharsets.UTF_8));
    }

    /** The result as plain text. */
    @Override
    public String toString() {
        return text;
    }
}
