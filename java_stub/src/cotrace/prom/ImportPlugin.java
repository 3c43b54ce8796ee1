package cotrace.prom;

import java.io.File;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.deckfour.xes.factory.XFactoryNaiveImpl;
import org.deckfour.xes.in.XesXmlParser;
import org.deckfour.xes.model.XLog;
import org.processmining.contexts.uitopia.annotations.UIImportPlugin;
import org.processmining.framework.plugin.PluginContext;
import org.processmining.framework.plugin.annotations.*;
import org.processmining.log.models.EventLogArray;

/** The workspace's "Import", for the zip of a split that "Export to disk" wrote. In scripts: cotrace_import_result. */
@Plugin(
        name = "Cotrace: Import Result",
        parameterLabels = "File",
        returnLabels = {"Clusters", "Result"},
        returnTypes = {EventLogArray.class, Result.class},
        mostSignificantResult = 2,
        level = PluginLevel.Regular,
        quality = PluginQuality.Good)
@UIImportPlugin(description = "cotrace result (zip)", extensions = "zip")
public final class ImportPlugin {
    private static final Pattern SUBLOG = Pattern.compile("cluster-(\\d+)\\.xes");

    @PluginVariant(requiredParameterLabels = 0)
    public Object[] open(PluginContext context, File file) {
        return new Job(context).run(() -> task(file), null, Result::getClusters);
    }

    private static Task task(File file) {
        Map<Integer, XLog> clusters = new TreeMap<>();
        try (ZipFile zip = new ZipFile(file)) {
            for (ZipEntry entry : Collections.list(zip.entries())) {
                Matcher name = SUBLOG.matcher(entry.getName());
                if (name.matches()) {
                    XLog log = new XesXmlParser(new XFactoryNaiveImpl()).parse(zip.getInputStream(entry)).get(0);
                    clusters.put(Integer.valueOf(name.group(1)), log);
                }
            }
        } catch (Exception e) {
            throw new CotraceException("cotrace cannot read " + file + " (" + e.getMessage() + "); export the result again.");
        }
        List<String> numbers = new ArrayList<>();
        clusters.keySet().forEach(number -> numbers.add(number.toString()));
        Task task = new Task("import", Snapshot.joining(new ArrayList<>(clusters.values()), numbers, file.getName()));
        task.fixed.with("file", file.getAbsolutePath());
        return task;
    }
}
