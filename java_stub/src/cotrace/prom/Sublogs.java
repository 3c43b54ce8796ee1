package cotrace.prom;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;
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
public final class Sublogs {
    private Sublogs() {}

    /** The logs that an encoded message specifies. */
    public static List<XLog> of(XLog source, byte[] message) {
        return build(source, Wire.decode(message), false);
    }

    /** Making a million events takes over a second, so unless `atOnce`, it waits for a reader. */
    static List<XLog> build(XLog source, Message answer, boolean atOnce) {
        List<XLog> logs = new ArrayList<>();
        for (Message spec : answer.messages("logs")) {
            LazyLog log = new LazyLog(header(source, spec), spec.has("events") ? anew(source, spec) : cut(source, spec));
            for (int i = 0; spec.has("tag") && i < log.size(); i++) {
                String key = spec.text("tag");
                log.get(i).getAttributes().put(key, new XAttributeDiscreteImpl(key, spec.ints("tags")[i]));
            }
            logs.add(atOnce ? log.completed() : log);
        }
        return logs;
    }

    /** Some of the source's traces. */
    private static List<Supplier<XTrace>> cut(XLog source, Message spec) {
        List<Supplier<XTrace>> traces = new ArrayList<>();
        for (int position : spec.ints("traces")) {
            XTrace original = source.get(position);
            traces.add(() -> (XTrace) original.clone());
        }
        return traces;
    }

    /** All of its traces, with other events. */
    private static List<Supplier<XTrace>> anew(XLog source, Message spec) {
        Events events = new Events(spec.message("events"));
        List<Supplier<XTrace>> traces = new ArrayList<>();
        for (XTrace original : source) {
            int position = traces.size();
            traces.add(() -> events.trace(position, attributesOf(original.getAttributes())));
        }
        return traces;
    }

    private static XLog header(XLog source, Message spec) {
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
}
