package cotrace.prom;

import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import org.deckfour.xes.extension.std.XTimeExtension;
import org.deckfour.xes.model.XAttribute;
import org.deckfour.xes.model.XAttributeMap;
import org.deckfour.xes.model.XEvent;
import org.deckfour.xes.model.XLog;
import org.deckfour.xes.model.XTrace;
import org.deckfour.xes.model.impl.XAttributeDiscreteImpl;
import org.deckfour.xes.model.impl.XAttributeLiteralImpl;
import org.deckfour.xes.model.impl.XAttributeMapImpl;
import org.deckfour.xes.model.impl.XEventImpl;
import org.deckfour.xes.model.impl.XLogImpl;
import org.deckfour.xes.model.impl.XTraceImpl;

/** New events from Python's coded columns: a summary's, or bare activities for a miner. */
public final class Events {
    private Events() {}

    /** A log of the encoded events, whose traces have no attributes. */
    public static XLog log(byte[] events) {
        XLog log = new XLogImpl(new XAttributeMapImpl());
        log.addAll(traces(Wire.decode(events), position -> new XAttributeMapImpl()));
        return log;
    }

    static List<XTrace> traces(Message spec, IntFunction<XAttributeMap> caseAttributes) {
        int[] offsets = spec.ints("offsets");
        List<XEvent> events = events(spec, offsets[offsets.length - 1]);
        List<XTrace> traces = new ArrayList<>();
        for (int i = 0; i + 1 < offsets.length; i++) {
            XTrace trace = new XTraceImpl(caseAttributes.apply(i));
            trace.addAll(events.subList(offsets[i], offsets[i + 1]));
            traces.add(trace);
        }
        return traces;
    }

    private static List<XEvent> events(Message spec, int count) {
        List<XEvent> events = new ArrayList<>(count);
        long[] times = (long[]) spec.values.get("times");
        for (int i = 0; i < count; i++) {
            events.add(new XEventImpl(new XAttributeMapImpl(4)));
            if (times != null && times[i] != Long.MIN_VALUE) {
                XTimeExtension.instance().assignTimestamp(events.get(i), times[i]);
            }
        }
        for (Message column : spec.messages("columns")) {
            String key = column.text("key");
            List<String> names = column.texts("names");
            int[] codes = column.ints("codes");
            boolean whole = column.flag("whole");
            for (int i = 0; i < count; i++) {
                if (codes[i] >= 0) {
                    events.get(i).getAttributes().put(key, attribute(key, names.get(codes[i]), whole));
                }
            }
        }
        return events;
    }

    private static XAttribute attribute(String key, String text, boolean whole) {
        return whole ? new XAttributeDiscreteImpl(key, Long.parseLong(text)) : new XAttributeLiteralImpl(key, text);
    }
}
