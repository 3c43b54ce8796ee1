package cotrace.prom;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import org.deckfour.xes.classification.XEventClass;
import org.deckfour.xes.classification.XEventClasses;
import org.deckfour.xes.info.XLogInfoFactory;
import org.deckfour.xes.model.XLog;
import org.deckfour.xes.model.XTrace;
import org.processmining.framework.plugin.PluginContext;
import org.processmining.models.connections.petrinets.PNRepResultAllRequiredParamConnection;
import org.processmining.models.graphbased.directed.petrinet.Petrinet;
import org.processmining.models.graphbased.directed.petrinet.elements.Transition;
import org.processmining.models.semantics.petrinet.Marking;
import org.processmining.plugins.connectionfactories.logpetrinet.TransEvClassMapping;
import org.processmining.plugins.petrinet.replayer.algorithms.IPNReplayAlgorithm;
import org.processmining.plugins.petrinet.replayer.algorithms.costbasedcomplete.CostBasedCompleteParam;
import org.processmining.plugins.petrinet.replayresult.PNRepResult;
import org.processmining.plugins.petrinet.replayresult.StepTypes;
import org.processmining.plugins.replayer.replayresult.SyncReplayResult;

/**
 * One net's alignments, which the checker found in a process of its own, as the objects that ProM's
 * views show. ProM may lack the package PNetReplayer, so no signature here names one of its types.
 */
public final class Alignments {
    /** The activity of the transitions that stand for none. */
    private static final XEventClass NONE = new XEventClass("", -1);

    private final Message spec;
    private final Object[] marked;
    private final XLog log;
    private Object replayed;
    private XEventClasses classes;

    Alignments(Snapshot source, Message spec, Object[] marked) {
        this.spec = spec;
        this.marked = marked;
        log = Sublogs.build(source, spec).get(0);
    }

    /** One of the checker's alignments as data. A move has a kind and, unless it is the log's alone, a transition. */
    public static Message describe(Object alignment, Petrinet net) {
        SyncReplayResult found = (SyncReplayResult) alignment;
        List<Transition> transitions = new ArrayList<>(net.getTransitions());
        Message figures = new Message();
        found.getInfo().forEach(figures::with);
        return new Message()
                .with("kinds", found.getStepTypes().stream().mapToInt(Enum::ordinal).toArray())
                .with("transitions", found.getNodeInstance().stream().mapToInt(transitions::indexOf).toArray())
                .with("cases", found.getTraceIndex().stream().mapToInt(Integer::intValue).toArray())
                .with("reliable", found.isReliable())
                .with("figures", figures);
    }

    /** The TransEvClassMapping that gives each transition the activity of its name. */
    public static Object mapping(Petrinet net, XEventClasses classes) {
        TransEvClassMapping mapping = new TransEvClassMapping(classes.getClassifier(), NONE);
        for (Transition each : net.getTransitions()) {
            XEventClass known = each.isInvisible() ? null : classes.getByIdentity(each.getLabel());
            mapping.put(each, known == null ? NONE : known);
        }
        return mapping;
    }

    /** The CostBasedCompleteParam by which each visible move that is out of step costs 1. */
    public static Object costs(Object[] marked, XEventClasses classes) {
        Collection<Transition> transitions = ((Petrinet) marked[0]).getTransitions();
        CostBasedCompleteParam costs = new CostBasedCompleteParam(classes.getClasses(), NONE, transitions, 1, 1);
        costs.setInitialMarking((Marking) marked[1]);
        costs.setFinalMarkings(new Marking[] {(Marking) marked[2]});
        return costs;
    }

    /** The PNRepResult. It is made on first use, since that copies the cluster's traces. */
    synchronized Object result() {
        if (replayed == null) {
            classes = XLogInfoFactory.createLogInfo(log, log.getClassifiers().get(0)).getEventClasses();
            List<Transition> transitions = new ArrayList<>(((Petrinet) marked[0]).getTransitions());
            List<Object> variants = new ArrayList<>();
            spec.messages("variants").forEach(variant -> variants.add(alignment(variant, transitions)));
            replayed = made("petrinet.replayresult.PNRepResultImpl", variants);
        }
        return replayed;
    }

    private Object alignment(Message variant, List<Transition> transitions) {
        int[] cases = variant.ints("cases");
        XTrace trace = log.get(cases[0]);
        List<Object> nodes = new ArrayList<>();
        List<StepTypes> kinds = new ArrayList<>();
        int event = 0;
        for (int move = 0; move < variant.ints("kinds").length; move++) {
            StepTypes kind = StepTypes.values()[variant.ints("kinds")[move]];
            kinds.add(kind);
            nodes.add(kind == StepTypes.L
                    ? classes.getClassOf(trace.get(event))
                    : transitions.get(variant.ints("transitions")[move]));
            event += kind == StepTypes.L || kind == StepTypes.LMGOOD ? 1 : 0;
        }
        SyncReplayResult alignment = new SyncReplayResult(nodes, kinds, cases[0]);
        Arrays.stream(cases).forEach(alignment::addNewCase);
        alignment.setReliable(variant.flag("reliable"));
        variant.message("figures").values.forEach((name, value) -> alignment.addInfo(name, Double.valueOf((String) value)));
        return alignment;
    }

    /** Puts them in the workspace, connected with the net and the log, where ProM's views look for those. */
    void publish(PluginContext context) {
        PNRepResult result = (PNRepResult) result();
        Petrinet net = (Petrinet) marked[0];
        TransEvClassMapping mapped = (TransEvClassMapping) mapping(net, classes);
        CostBasedCompleteParam costs = (CostBasedCompleteParam) costs(marked, classes);
        String engine = spec.flag("to_end") ? "PetrinetReplayerWithoutILP" : "PrefixBasedPetrinetReplayer";
        IPNReplayAlgorithm algorithm = (IPNReplayAlgorithm) made("astar.petrinet." + engine);
        String name = spec.text("name");
        context.addConnection(new PNRepResultAllRequiredParamConnection(name, net, log, mapped, algorithm, costs, result));
        Workbench.publish(context, name, result, PNRepResult.class, net);
    }

    /** A new object of one of the replayer's classes that the pinned classes lack. */
    private static Object made(String name, Object... collection) {
        try {
            Class<?> type = Class.forName("org.processmining.plugins." + name);
            return (collection.length == 0 ? type.getConstructor() : type.getConstructor(Collection.class)).newInstance(collection);
        } catch (ReflectiveOperationException e) {
            throw new CotraceException("This ProM lacks " + name + "; update PNetReplayer in its Package Manager.");
        }
    }
}
