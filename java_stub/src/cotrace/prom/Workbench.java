package cotrace.prom;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import org.deckfour.xes.model.XLog;
import org.processmining.framework.plugin.PluginContext;

/** The calls into ProM's window. They go by reflection, since the pinned classes lack its types. */
final class Workbench {
    private Workbench() {}

    /** Shows a form as ProM's wizard, and says whether the user finished it. */
    static boolean confirm(PluginContext context, Form form) {
        return call(context, "showWizard", form.title, true, true, form.panel).toString().equals("FINISHED");
    }

    /**
     * Gives each of a result's logs, nets and alignments its own place in the workspace, since other
     * plugins take one at a time. They replace, as favourites, those of earlier results of its kind
     * on that log. `parent` is the result that it was made from, or null.
     */
    static void publishContents(PluginContext context, Result result, Result parent) {
        String kind = result.answer.text("kind");
        for (Object resource : (List<?>) call(resources(context), "getAllResources")) {
            Object instance = call(resource, "getInstance");
            Result earlier = instance instanceof Result ? (Result) instance : result;
            if (earlier != result && earlier.source.hasSourceOf(result.source) && kind.equals(earlier.answer.text("kind"))) {
                favour(context, earlier, false);
                earlier.contents().forEach(each -> favour(context, each, false));
            }
        }
        // The workspace lists the newest object first.
        List<XLog> logs = result.getLogs();
        for (int i = logs.size() - 1; i >= 0; i--) {
            String name = logs.get(i).getAttributes().get("concept:name").toString();
            publish(context, name, logs.get(i), XLog.class, parent, result.source.source());
        }
        for (int i = result.alignments.size() - 1; i >= 0; i--) {
            Nets.publish(context, result.getNets().get(i), parent, result.source.source());
            if (result.alignments.get(i) != null) {
                result.alignments.get(i).publish(context);
            }
        }
    }

    /** Puts an object in the workspace as a favourite, and as a child of those `parents` that are there, the nearest first. */
    static <T> void publish(PluginContext context, String name, T object, Class<? super T> type, Object... parents) {
        context.getProvidedObjectManager().createProvidedObject(name, object, type, context);
        Object resource = resource(context, object);
        if (resource != null) {
            List<Object> known = Arrays.stream(parents).map(each -> resource(context, each)).filter(Objects::nonNull).collect(Collectors.toList());
            call(resource, "setParents", new HashSet<>(known));
            call(resource, "setFavorite", true);
            Object task = call(context, "getTask");
            credit(resource, task != null ? call(task, "getAction") : known.isEmpty() ? null : call(known.get(0), "getSourceAction"));
        }
    }

    /** Names the action that made a resource. Without one, the workspace calls the resource imported. */
    private static void credit(Object resource, Object action) {
        try {
            Field field = resource.getClass().getSuperclass().getDeclaredField("sourceAction");
            field.setAccessible(true);
            field.set(resource, action);
        } catch (ReflectiveOperationException e) {
            // Only that word depends on it.
        }
    }

    /** Lists a published object in the workspace's first tab, or no longer. */
    static void favour(PluginContext context, Object published, boolean favourite) {
        Object resource = resource(context, published);
        if (resource != null) {
            call(resource, "setFavorite", favourite);
        }
    }

    /** Opens a published object's view, and says whether the object was still there. */
    static boolean show(PluginContext context, Object published) {
        Object resource = resource(context, published);
        if (resource != null) {
            call(call(call(call(context, "getGlobalContext"), "getController"), "getMainView"), "showViewsView", resource);
        }
        return resource != null;
    }

    /** What the workspace calls an object, or null if it is not there. */
    static String name(PluginContext context, Object published) {
        Object resource = resource(context, published);
        return resource == null ? null : (String) call(resource, "getName");
    }

    /** The workspace's entry for an object, or null. */
    private static Object resource(PluginContext context, Object published) {
        return published == null ? null : call(resources(context), "getResourceForInstance", published);
    }

    private static Object resources(PluginContext context) {
        return call(call(context, "getGlobalContext"), "getResourceManager");
    }

    private static Object call(Object target, String name, Object... arguments) {
        try {
            for (Method method : target.getClass().getMethods()) {
                if (method.getName().equals(name) && method.getParameterCount() == arguments.length) {
                    return method.invoke(target, arguments);
                }
            }
            throw new NoSuchMethodException(name);
        } catch (ReflectiveOperationException e) {
            e.printStackTrace();
            throw new CotraceException("This ProM's window did not take the call " + name + "; use ProM 6.14.");
        }
    }
}
