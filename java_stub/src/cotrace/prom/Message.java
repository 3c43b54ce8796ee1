package cotrace.prom;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Named values on their way to or from Python. Single numbers travel as text. */
public final class Message {
    final Map<String, Object> values = new LinkedHashMap<>();

    public Message with(String name, Object value) {
        values.put(name, value);
        return this;
    }

    boolean has(String name) {
        return values.get(name) != null;
    }

    public String text(String name) {
        return (String) values.get(name);
    }

    public boolean flag(String name) {
        return Boolean.parseBoolean(text(name));
    }

    int number(String name) {
        return Integer.parseInt(text(name));
    }

    int[] ints(String name) {
        return (int[]) values.get(name);
    }

    byte[] bytes(String name) {
        return (byte[]) values.get(name);
    }

    public Message message(String name) {
        return (Message) values.get(name);
    }

    List<String> texts(String name) {
        return list(name, String.class);
    }

    List<Message> messages(String name) {
        return list(name, Message.class);
    }

    /** A list that is absent counts as empty. */
    <T> List<T> list(String name, Class<T> type) {
        List<T> items = new ArrayList<>();
        for (Object item : (List<?>) values.getOrDefault(name, items)) {
            items.add(type.cast(item));
        }
        return items;
    }
}
