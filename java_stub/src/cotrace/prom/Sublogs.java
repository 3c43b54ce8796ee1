package cotrace.prom;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CancellationException;
import org.deckfour.xes.classification.XEventAttributeClassifier;
import org.deckfour.xes.classification.XEventClassifier;
import org.deckfour.xes.extension.std.XConceptExtension;
import org.deckfour.xes.model.XAttribute;
import org.deckfour.xes.model.XAttributeMap;
import org.deckfour.xes.model.XLog;
import org.deckfour.xes.model.XTrace;
import org.deckfour.xes.model.impl.XAttributeDiscreteImpl;
import org.deckfour.xes.model.impl.XAttributeMapImpl;
import org.deckfour.xes.model.impl.XLogImpl;

/**
 * New logs from a source's traces, as cotrace_prom/sublogs.py specifies them. They hold copies, so
 * that a plugin which edits one in place leaves the source alone.
 */
public final class Sublogs implements AutoCloseable {
    private final XLog source;
    private final XTrace[] copies;
    private volatile boolean closed;

    Sublogs(XLog source) {
        this.source = source;
        this.copies = new XTrace[source.size()];
    }

    /** The logs that an encoded message specifies. */
    public static List<XLog> of(XLog source, byte[] message) {
        return new Sublogs(source).build(Wire.decode(message));
    }

    /** Starts copying all traces, which need not wait for Python's answer. */
    void copyAhead() {
        Bridge.background(() -> {
            for (int i = 0; i < copies.length && !closed; i++) {
                copy(i);
            }
        });
    }

    private synchronized XTrace copy(int position) {
        if (copies[position] == null) {
            copies[position] = (XTrace) source.get(position).clone();
        }
        return copies[position];
    }

    List<XLog> build(Message answer) {
        List<XLog> logs = new ArrayList<>();
        for (Message spec : answer.messages("logs")) {
            XLog log = header(spec);
            if (spec.has("events")) {
                log.addAll(Events.traces(spec.message("events"), i -> attributesOf(source.get(i).getAttributes())));
            } else {
                addTraces(log, spec);
            }
            logs.add(log);
        }
        return logs;
    }

    private void addTraces(XLog log, Message spec) {
        int[] positions = spec.ints("traces");
        for (int i = 0; i < positions.length; i++) {
            if (closed) {
                throw new CancellationException();
            }
            XTrace trace = copy(positions[i]);
            if (spec.has("tag")) {
                String key = spec.text("tag");
                trace.getAttributes().put(key, new XAttributeDiscreteImpl(key, spec.ints("tags")[i]));
            }
            log.add(trace);
        }
    }

    private XLog header(Message spec) {
        XLog log = new XLogImpl(attributesOf(source.getAttributes()));
        log.getExtensions().addAll(source.getExtensions());
        log.getExtensions().add(XConceptExtension.instance());
        XConceptExtension.instance().assignName(log, spec.text("name"));
        source.getGlobalTraceAttributes().forEach(a -> log.getGlobalTraceAttributes().add((XAttribute) a.clone()));
        if (!spec.has("events")) {
            source.getGlobalEventAttributes().forEach(a -> log.getGlobalEventAttributes().add((XAttribute) a.clone()));
            log.getClassifiers().addAll(source.getClassifiers());
        }
        putFirst(log.getClassifiers(), spec.texts("activity").toArray(new String[0]));
        return log;
    }

    /** Miners offer only a log's own classifiers, and suggest the first. */
    private static void putFirst(List<XEventClassifier> classifiers, String[] keys) {
        for (int i = 0; i < classifiers.size(); i++) {
            if (Arrays.equals(classifiers.get(i).getDefiningAttributeKeys(), keys)) {
                classifiers.add(0, classifiers.remove(i));
                return;
            }
        }
        classifiers.add(0, new XEventAttributeClassifier(String.join(" + ", keys), keys));
    }

    private static XAttributeMap attributesOf(XAttributeMap original) {
        XAttributeMap copy = new XAttributeMapImpl();
        original.forEach((key, attribute) -> copy.put(key, (XAttribute) attribute.clone()));
        return copy;
    }

    @Override
    public void close() {
        closed = true;
    }
}
