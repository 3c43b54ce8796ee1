package cotrace.prom;

import java.io.File;
import java.nio.file.Files;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;

/** One task on one log, in the requests that cotrace_prom/plugin/handler.py describes. */
final class Task {
    /** By task, the entries that its dialog starts with, until ProM closes. */
    private static final Map<String, Message> REMEMBERED = new ConcurrentHashMap<>();
    /** The splits that the window has got so far. Their names are numbered, to tell them apart. */
    private static final AtomicInteger SPLITS = new AtomicInteger();

    /** The result that this task goes on from, or null. */
    final Result earlier;
    /** Options that hold in place of the user's, if there are any. */
    final Message fixed = new Message();

    private final String name;
    private final Snapshot log;

    Task(String name, Snapshot log) {
        this(name, log, null);
    }

    Task(String name, Result earlier) {
        this(name, earlier.source, earlier);
    }

    private Task(String name, Snapshot log, Result earlier) {
        this.name = name;
        this.log = log;
        this.earlier = earlier;
    }

    Result run(Bridge bridge, Message options) {
        return new Result(log, ask(bridge, "script", options));
    }

    /** Shows each form that Python answers with; it sends one again if it objects to an entry. */
    Result runWithDialog(Bridge bridge, Message preset, Predicate<Form> confirm) {
        Message entries = new Message();
        entries.values.putAll(REMEMBERED.getOrDefault(name, new Message()).values);
        entries.values.putAll(preset.values);
        Message answer = ask(bridge, "open", entries);
        while (answer.has("tabs")) {
            Form form = new Form(answer, changed -> ask(bridge, "update", changed));
            boolean confirmed = confirm.test(form);
            form.close();
            if (!confirmed) {
                throw new CancellationException();
            }
            answer = ask(bridge, "submit", form.entries());
        }
        REMEMBERED.put(name, answer.message("remember"));
        if (answer.has("labels")) {
            SPLITS.incrementAndGet();
        }
        return new Result(log, answer);
    }

    /** The log goes along only if Python says that it `needs` it, as columns or as an XES file. */
    private Message ask(Bridge bridge, String mode, Message options) {
        Message request = new Message()
                .with("task", name)
                .with("mode", mode)
                .with("options", fixed.values.isEmpty() ? options : fixed)
                .with("log", log.id)
                .with("history", earlier == null ? null : earlier.answer.values.get("history"))
                .with("number", SPLITS.get() + 1)
                .with("prom", System.getProperty("cotrace.prom", System.getProperty("user.dir")))
                .with("java", System.getProperty("java.home"));
        Message answer = bridge.ask(request);
        if ("columns".equals(answer.text("needs"))) {
            answer = bridge.ask(request.with("columns", bridge.await(log::message)));
        }
        return "xes".equals(answer.text("needs")) ? askWithFile(bridge, request) : answer;
    }

    private Message askWithFile(Bridge bridge, Message request) {
        File file = bridge.await(() -> Files.createTempFile("cotrace-", ".xes").toFile());
        try {
            bridge.await(() -> {
                log.write(file.getPath());
                return null;
            });
            return bridge.ask(request.with("xes", file.getPath()));
        } finally {
            if (!file.delete()) {
                file.deleteOnExit();
            }
        }
    }
}
