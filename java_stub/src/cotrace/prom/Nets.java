package cotrace.prom;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.processmining.framework.plugin.PluginContext;
import org.processmining.models.connections.petrinets.behavioral.FinalMarkingConnection;
import org.processmining.models.connections.petrinets.behavioral.InitialMarkingConnection;
import org.processmining.models.graphbased.directed.petrinet.Petrinet;
import org.processmining.models.graphbased.directed.petrinet.elements.Place;
import org.processmining.models.graphbased.directed.petrinet.elements.Transition;
import org.processmining.models.graphbased.directed.petrinet.impl.PetrinetFactory;
import org.processmining.models.semantics.petrinet.Marking;

/**
 * Petri nets to and from the data of cotrace_prom/miners.py. As with ProM's miners, a marked net is
 * an array: the net, its initial marking, and its final one.
 */
public final class Nets {
    private Nets() {}

    public static Object[] build(Message spec) {
        Petrinet net = PetrinetFactory.newPetrinet(spec.text("name"));
        Place[] places = new Place[spec.number("places")];
        Arrays.setAll(places, number -> net.addPlace("p" + number));
        for (Message each : spec.messages("transitions")) {
            Transition transition = net.addTransition(each.has("label") ? each.text("label") : "tau");
            transition.setInvisible(!each.has("label"));
            Arrays.stream(each.ints("inputs")).forEach(place -> net.addArc(places[place], transition));
            Arrays.stream(each.ints("outputs")).forEach(place -> net.addArc(transition, places[place]));
        }
        return new Object[] {net, marking(places, spec.ints("initial")), marking(places, spec.ints("final"))};
    }

    /** Where a miner gave no final marking, it is the places that no arc leaves. */
    public static Message describe(Object[] marked) {
        Petrinet net = (Petrinet) marked[0];
        List<Place> places = new ArrayList<>(net.getPlaces());
        List<Message> transitions = new ArrayList<>();
        for (Transition each : net.getTransitions()) {
            transitions.add(new Message()
                    .with("label", each.isInvisible() ? null : each.getLabel())
                    .with("inputs", numbers(places, net.getInEdges(each).stream().map(arc -> arc.getSource())))
                    .with("outputs", numbers(places, net.getOutEdges(each).stream().map(arc -> arc.getTarget()))));
        }
        Stream<Place> sinks = places.stream().filter(place -> net.getOutEdges(place).isEmpty());
        return new Message()
                .with("places", places.size())
                .with("transitions", transitions)
                .with("initial", numbers(places, ((Marking) marked[1]).stream()))
                .with("final", numbers(places, marked.length > 2 ? ((Marking) marked[2]).stream() : sinks));
    }

    /** Puts a net in the workspace, with its markings where ProM's other plugins look for them. */
    static void publish(PluginContext context, Object[] marked, Object... parents) {
        Petrinet net = (Petrinet) marked[0];
        Workbench.publish(context, net.getLabel(), net, Petrinet.class, parents);
        for (int i = 1; i <= 2; i++) {
            String name = (i == 1 ? "Initial" : "Final") + " marking of " + net.getLabel();
            Workbench.publish(context, name, (Marking) marked[i], Marking.class, net);
            Workbench.favour(context, marked[i], false);
        }
        context.addConnection(new InitialMarkingConnection(net, (Marking) marked[1]));
        context.addConnection(new FinalMarkingConnection(net, (Marking) marked[2]));
    }

    private static Marking marking(Place[] places, int[] tokens) {
        Marking marking = new Marking();
        Arrays.stream(tokens).forEach(place -> marking.add(places[place]));
        return marking;
    }

    private static int[] numbers(List<Place> places, Stream<?> some) {
        return some.mapToInt(places::indexOf).toArray();
    }
}
