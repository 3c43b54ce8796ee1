package cotrace.prom;

import java.io.BufferedOutputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.ref.WeakReference;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.UUID;
import org.deckfour.xes.extension.std.XConceptExtension;
import org.deckfour.xes.model.XAttribute;
import org.deckfour.xes.model.XLog;
import org.deckfour.xes.model.XTrace;
import org.deckfour.xes.model.impl.XAttributeMapImpl;
import org.deckfour.xes.model.impl.XEventImpl;
import org.deckfour.xes.model.impl.XLogImpl;
import org.deckfour.xes.model.impl.XTraceImpl;
import org.deckfour.xes.out.XesXmlSerializer;

/**
 * A log as it was when a run began, which later edits do not reach. It is kept in columns, and so
 * is far smaller and quicker than a clone. It hands out only copies.
 */
public final class Snapshot {
    private static volatile WeakReference<Snapshot> latest = new WeakReference<>(null);

    /** By this Python recognises a log that it has already. */
    final String id = UUID.randomUUID().toString();

    final Columns cases = new Columns();
    private final Columns events = new Columns();
    private final int[] offsets;
    private final XLog header;
    private final WeakReference<XLog> source;
    /** If several logs were joined: each one's name and number of traces. */
    private final List<Message> parts = new ArrayList<>();

    public Snapshot(XLog log) {
        this(Collections.singletonList(log));
    }

    private Snapshot(List<XLog> logs) {
        source = new WeakReference<>(logs.get(0));
        header = headerOf(logs.get(0));
        offsets = new int[logs.stream().mapToInt(XLog::size).sum() + 1];
        for (XLog log : logs) {
            for (XTrace trace : log) {
                cases.add(trace);
                trace.forEach(events::add);
                offsets[cases.size()] = events.size();
            }
        }
    }

    /** The log's latest snapshot if the log has not changed since, so that Python need not read it again. */
    static Snapshot of(XLog log) throws IOException {
        Snapshot earlier = latest.get();
        Snapshot now = new Snapshot(log);
        if (earlier != null && earlier.source() == log && earlier.isSameAs(now)) {
            return earlier;
        }
        latest = new WeakReference<>(now);
        return now;
    }

    /** The logs of some clusters, each with a name, as one log with the first one's header. */
    static Snapshot joining(List<XLog> logs, List<String> names, String name) {
        if (logs.isEmpty()) {
            throw new CotraceException("This holds no clusters; choose the logs of a clustering, or the zip that one was exported to.");
        }
        Snapshot whole = new Snapshot(logs);
        for (int i = 0; i < logs.size(); i++) {
            whole.parts.add(new Message().with("name", names.get(i)).with("size", logs.get(i).size()));
        }
        whole.source.clear();
        XConceptExtension.instance().assignName(whole.header, name);
        return whole;
    }

    private boolean isSameAs(Snapshot other) throws IOException {
        return Arrays.equals(offsets, other.offsets)
                && cases.isSameAs(other.cases)
                && events.isSameAs(other.events)
                && Arrays.equals(headerAsXes(), other.headerAsXes());
    }

    private byte[] headerAsXes() throws IOException {
        ByteArrayOutputStream xes = new ByteArrayOutputStream();
        new XesXmlSerializer().serialize(header, xes);
        return xes.toByteArray();
    }

    /** The log that was copied, as long as something else holds it; otherwise null. */
    XLog source() {
        return source.get();
    }

    boolean hasSourceOf(Snapshot other) {
        return this == other || source() != null && source() == other.source();
    }

    /** The whole log for Python, which decides which attribute is the activity or the resource. */
    public Message message() {
        Message classifiers = new Message();
        header.getClassifiers().forEach(c -> classifiers.with(c.name(), Arrays.asList(c.getDefiningAttributeKeys())));
        return new Message()
                .with("name", header.getAttributes().get("concept:name"))
                .with("offsets", offsets)
                .with("classifiers", classifiers)
                .with("parts", parts)
                .with("cases", cases.message())
                .with("events", events.message());
    }

    /** A log without traces that has the attributes, extensions, globals and classifiers. */
    XLog header() {
        return headerOf(header);
    }

    XTrace trace(int position) {
        XTrace trace = new XTraceImpl(cases.row(position));
        for (int row = offsets[position]; row < offsets[position + 1]; row++) {
            trace.add(new XEventImpl(events.row(row)));
        }
        return trace;
    }

    /** Writes the whole log as XES. */
    public void write(String path) throws IOException {
        XLog log = header();
        for (int position = 0; position < cases.size(); position++) {
            log.add(trace(position));
        }
        try (OutputStream file = new BufferedOutputStream(Files.newOutputStream(Paths.get(path)))) {
            new XesXmlSerializer().serialize(log, file);
        }
    }

    private static XLog headerOf(XLog source) {
        XLog log = new XLogImpl(new XAttributeMapImpl());
        source.getAttributes().forEach((key, each) -> log.getAttributes().put(key, copy(each)));
        log.getExtensions().addAll(source.getExtensions());
        log.getClassifiers().addAll(source.getClassifiers());
        source.getGlobalTraceAttributes().forEach(each -> log.getGlobalTraceAttributes().add(copy(each)));
        source.getGlobalEventAttributes().forEach(each -> log.getGlobalEventAttributes().add(copy(each)));
        return log;
    }

    private static XAttribute copy(XAttribute attribute) {
        return (XAttribute) attribute.clone();
    }
}
