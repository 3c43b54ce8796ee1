package cotrace.prom;

import java.util.AbstractList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.RandomAccess;
import java.util.Set;
import org.deckfour.xes.classification.XEventClassifier;
import org.deckfour.xes.extension.XExtension;
import org.deckfour.xes.info.XLogInfo;
import org.deckfour.xes.model.XAttribute;
import org.deckfour.xes.model.XAttributeMap;
import org.deckfour.xes.model.XLog;
import org.deckfour.xes.model.XTrace;
import org.deckfour.xes.model.XVisitor;

/** A log of another log's traces, each of which is copied before anyone gets to see it. */
final class LazyLog extends AbstractList<XTrace> implements XLog, RandomAccess {
    private final XLog log;
    private final Set<XTrace> own = Collections.newSetFromMap(new IdentityHashMap<>());

    LazyLog(XLog borrowed) {
        log = borrowed;
    }

    @Override
    public synchronized XTrace get(int index) {
        if (!own.contains(log.get(index))) {
            log.set(index, owned((XTrace) log.get(index).clone()));
        }
        return log.get(index);
    }

    @Override
    public XTrace set(int index, XTrace trace) {
        XTrace replaced = get(index);
        log.set(index, owned(trace));
        return replaced;
    }

    @Override
    public void add(int index, XTrace trace) {
        modCount++;
        log.add(index, owned(trace));
    }

    @Override
    public XTrace remove(int index) {
        modCount++;
        get(index);
        return log.remove(index);
    }

    private XTrace owned(XTrace trace) {
        own.add(trace);
        return trace;
    }

    /** The ordinary log behind this one, with every trace copied. */
    XLog completed() {
        for (int i = 0; i < size(); i++) {
            get(i);
        }
        return log;
    }

    @Override public boolean accept(XVisitor visitor) { return completed().accept(visitor); }
    @Override public Object clone() { return log.clone(); }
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
