package cotrace.prom;

import java.util.Arrays;
import java.util.Map;
import org.deckfour.xes.classification.XEventClassifier;

/** A script's options for a cotrace plugin. Python checks them and supplies the defaults. */
public final class Parameters {
    final Message options = new Message();

    /**
     * Sets an option by its Python name, such as "k" or "min_share", to a number, a text, a
     * boolean, an array, collection or map of these, or a classifier, which stands for its keys.
     */
    public Parameters set(String name, Object value) {
        if (value instanceof XEventClassifier) {
            return set(name, ((XEventClassifier) value).getDefiningAttributeKeys());
        }
        if (value instanceof Map) {
            Message entries = new Message();
            ((Map<?, ?>) value).forEach((key, each) -> entries.with(key.toString(), each));
            return set(name, entries);
        }
        options.with(name, value instanceof Object[] ? Arrays.asList((Object[]) value) : value);
        return this;
    }
}
