package cotrace.prom;

import org.processmining.framework.plugin.annotations.Bootable;
import org.processmining.framework.util.CommandLineArgumentList;

/** What ProM boots into when Python drives it: no window, and no script engine. */
public final class Headless {
    @Bootable
    public Object main(CommandLineArgumentList arguments) {
        return null;
    }
}
