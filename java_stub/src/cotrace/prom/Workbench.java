package cotrace.prom;

import java.lang.reflect.Method;
import javax.swing.JComponent;
import org.processmining.framework.plugin.PluginContext;

/** The calls into ProM's window. They go by reflection, since the pinned classes lack its types. */
final class Workbench {
    private Workbench() {}

    /** Shows a page of the wizard, and returns the button: NEXT, PREV, FINISHED or CANCEL. */
    static String showWizard(PluginContext context, String title, boolean first, boolean last, JComponent page) {
        return call(context, "showWizard", title, first, last, page).toString();
    }

    /** Lists a published object in the workspace's first tab. */
    static void favour(PluginContext context, Object published) {
        Object resources = call(call(context, "getGlobalContext"), "getResourceManager");
        Object resource = call(resources, "getResourceForInstance", published);
        if (resource != null) {
            call(resource, "setFavorite", true);
        }
    }

    /** The same for one of the plugin's own results, which ProM publishes when it has ended. */
    static void favourWhenDone(PluginContext context, Object result) {
        context.getFutureResult(0).getFutureListeners().add(future -> favour(context, result));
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
