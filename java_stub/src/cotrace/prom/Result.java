package cotrace.prom;

import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import org.deckfour.xes.model.XLog;
import org.processmining.log.models.EventLogArray;
import org.processmining.log.models.impl.EventLogArrayFactory;

/** What Python said of a run: the second result of every cotrace plugin. */
public final class Result {
    final Snapshot source;
    final Message answer;
    /** For each net; null where the checker found none. */
    final List<Alignments> alignments = new ArrayList<>();

    private final List<XLog> logs;
    private final List<Object[]> nets = new ArrayList<>();

    Result(Snapshot source, Message answer) {
        this.source = source;
        this.answer = answer;
        logs = Sublogs.build(source, answer);
        for (Message net : answer.messages("nets")) {
            Object[] marked = Nets.build(net);
            nets.add(marked);
            alignments.add(net.has("alignments") ? new Alignments(source, net.message("alignments"), marked) : null);
        }
    }

    /** The logs that the run made. */
    public List<XLog> getLogs() {
        return new ArrayList<>(logs);
    }

    /** The same logs, as ProM's other plugins take several. */
    public EventLogArray getClusters() {
        EventLogArray array = EventLogArrayFactory.createEventLogArray();
        array.init();
        logs.forEach(array::addLog);
        return array;
    }

    /** For each net its alignments, as ProM's PNRepResult, or null where the checker found none. */
    public List<Object> getAlignments() {
        List<Object> results = new ArrayList<>();
        alignments.forEach(each -> results.add(each == null ? null : each.result()));
        return results;
    }

    /** The nets that it mined, each as an array: the net, its initial marking, and its final one. */
    public List<Object[]> getNets() {
        return new ArrayList<>(nets);
    }

    /** Each trace's cluster, from 1, in the log's order; empty unless the run clustered. */
    public int[] getLabels() {
        return answer.has("labels") ? answer.ints("labels").clone() : new int[0];
    }

    /** Does what one of the viewer's buttons does, such as "merge" or "save". This result stays as it is. */
    public Result then(String task, Parameters parameters) {
        try (Bridge bridge = new Bridge((stage, share) -> true, () -> false)) {
            return new Task(task, this).run(bridge, parameters.options);
        }
    }

    /** Writes the full report, which a run makes when its option "report" is set. */
    public void saveReport(File file) throws IOException {
        if (!answer.has("report")) {
            throw new CotraceException("This run made no report; cluster with the option \"report\" set to true.");
        }
        Files.write(file.toPath(), answer.text("report").getBytes(StandardCharsets.UTF_8));
    }

    /** Its logs, or else its nets and then their alignments: what the workspace lists. */
    List<Object> contents() {
        List<Object> contents = new ArrayList<>(logs);
        nets.forEach(marked -> contents.add(marked[0]));
        contents.addAll(getAlignments());
        return contents;
    }

    /** The result as plain text. That of a split is made on request, as a script often needs only the logs. */
    @Override
    public String toString() {
        return answer.has("text") ? answer.text("text") : then("text", new Parameters()).toString();
    }
}
