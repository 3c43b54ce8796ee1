package cotrace.prom;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntFunction;
import org.deckfour.xes.classification.XEventAttributeClassifier;
import org.deckfour.xes.classification.XEventClassifier;
import org.deckfour.xes.extension.std.XConceptExtension;
import org.deckfour.xes.extension.std.XTimeExtension;
import org.deckfour.xes.model.XAttributable;
import org.deckfour.xes.model.XAttribute;
import org.deckfour.xes.model.XEvent;
import org.deckfour.xes.model.XLog;
import org.deckfour.xes.model.XTrace;
import org.deckfour.xes.model.impl.XAttributeDiscreteImpl;
import org.deckfour.xes.model.impl.XAttributeLiteralImpl;
import org.deckfour.xes.model.impl.XAttributeMapImpl;
import org.deckfour.xes.model.impl.XEventImpl;
import org.deckfour.xes.model.impl.XTraceImpl;

/** New logs from a snapshot's traces, as cotrace_prom/logs.py specifies them. */
public final class Sublogs {
    private Sublogs() {}

    /** The logs in a message. Each makes its own copies of the traces when it is first read. */
    public static List<XLog> build(Snapshot source, Message message) {
        List<XLog> logs = new ArrayList<>();
        for (Message spec : message.messages("logs")) {
            int[] positions = spec.ints("traces");
            List<Column> tags = columns(spec, "tags");
            IntFunction<XTrace> traces = spec.has("events") ? anew(source, positions, spec.message("events")) : i -> source.trace(positions[i]);
            logs.add(new LazyLog(header(source, spec), positions.length, i -> with(traces.apply(i), tags, i)));
        }
        return logs;
    }

    /** The source's cases with other events, such as a summary's. */
    private static IntFunction<XTrace> anew(Snapshot source, int[] positions, Message events) {
        int[] offsets = events.ints("offsets");
        long[] times = (long[]) events.values.get("times");
        List<Column> columns = columns(events, "columns");
        return i -> {
            XTrace trace = new XTraceImpl(source.cases.row(positions[i]));
            for (int row = offsets[i]; row < offsets[i + 1]; row++) {
                XEvent event = new XEventImpl(new XAttributeMapImpl(8));
                if (times != null && times[row] != Long.MIN_VALUE) {
                    XTimeExtension.instance().assignTimestamp(event, times[row]);
                }
                trace.add(with(event, columns, row));
            }
            return trace;
        };
    }

    /** Gives a row's attribute, or null if it has none. */
    private interface Column extends IntFunction<XAttribute> {}

    private static List<Column> columns(Message spec, String name) {
        List<Column> columns = new ArrayList<>();
        for (Message column : spec.messages(name)) {
            String key = column.text("key");
            List<String> names = column.texts("names");
            int[] codes = column.ints("codes");
            boolean whole = column.flag("whole");
            columns.add(row -> codes[row] < 0 ? null : attribute(key, names.get(codes[row]), whole));
        }
        return columns;
    }

    private static XAttribute attribute(String key, String text, boolean whole) {
        return whole ? new XAttributeDiscreteImpl(key, Long.parseLong(text)) : new XAttributeLiteralImpl(key, text);
    }

    private static <T extends XAttributable> T with(T element, List<Column> columns, int row) {
        for (Column column : columns) {
            XAttribute attribute = column.apply(row);
            if (attribute != null) {
                element.getAttributes().put(attribute.getKey(), attribute);
            }
        }
        return element;
    }

    private static XLog header(Snapshot source, Message spec) {
        XLog log = source.header();
        log.getExtensions().add(XConceptExtension.instance());
        XConceptExtension.instance().assignName(log, spec.text("name"));
        if (spec.has("events")) {
            log.getGlobalEventAttributes().clear();
            log.getClassifiers().clear();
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
}
