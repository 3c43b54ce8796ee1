package cotrace.prom;

import java.util.AbstractList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.RandomAccess;
import java.util.Set;
import java.util.function.Supplier;
import org.deckfour.xes.classification.XEventClassifier;
import org.deckfour.xes.extension.XExtension;
import org.deckfour.xes.info.XLogInfo;
import org.deckfour.xes.model.XAttribute;
import org.deckfour.xes.model.XAttributeMap;
import org.deckfour.xes.model.XLog;
import org.deckfour.xes.model.XTrace;
import org.deckfour.xes.model.XVisitor;
import org.deckfour.xes.model.impl.XTraceImpl;

/** A log whose traces are made when they are first asked for. */
final class LazyLog extends AbstractList<XTrace> implements XLog, RandomAccess {
    private final XLog log;
    private final Map<XTrace, Supplier<XTrace>> makers = new IdentityHashMap<>();

    /** Takes a log for the header, and fills it with placeholders that nobody gets to see. */
    LazyLog(XLog header, List<Supplier<XTrace>> traces) {
        log = header;
        for (Supplier<XTrace> maker : traces) {
            XTrace placeholder = new XTraceImpl(null);
            makers.put(placeholder, maker);
            log.add(placeholder);
        }
    }

    @Override
    public synchronized XTrace get(int index) {
        Supplier<XTrace> maker = makers.get(log.get(index));
        if (maker != null) {
            makers.remove(log.set(index, maker.get()));
        }
        return log.get(index);
    }

    @Override
    public XTrace set(int index, XTrace trace) {
        get(index);
        return log.set(index, trace);
    }

    @Override
    public void add(int index, XTrace trace) {
        modCount++;
        log.add(index, trace);
    }

    @Override
    public XTrace remove(int index) {
        modCount++;
        get(index);
        return log.remove(index);
    }

    /** The ordinary log behind this one, with every trace made. */
    XLog completed() {
        for (int i = 0; i < size(); i++) {
            get(i);
        }
        return log;
    }

    @Override public boolean accept(XVisitor visitor) { return completed().accept(visitor); }
    @Override public Object clone() { return completed().clone(); }
    @Override public int size() { return log.size(); }
    @Override public XAttributeMap getAttributes() { return log.getAttributes(); }
    @Override public void setAttributes(XAttributeMap attributes) { log.setAttributes(attributes); }
    @Override public boolean hasAttributes() { return log.hasAttributes(); }
    @Override public Set<XExtension> getExtensions() { return log.getExtensions(); }
    @Override public List<XEventClassifier> getClassifiers() { return log.getClassifiers(); }
    @Override public List<XAttribute> getGlobalTraceAttributes() { return log.getGlobalTraceAttributes(); }
    @Override public List<XAttribute> getGlobalEventAttributes() { return log.getGlobalEventAttributes(); }
    @Override public XLogInfo getInfo(XEventClassifier classifier) { return log.getInfo(classifier); }
    @Override public void setInfo(XEventClassifier classifier, XLogInfo info) { log.setInfo(classifier, info); }
}
