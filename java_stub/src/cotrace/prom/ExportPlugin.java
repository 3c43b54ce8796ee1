package cotrace.prom;

import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.processmining.contexts.uitopia.annotations.UIExportPlugin;
import org.processmining.framework.plugin.PluginContext;
import org.processmining.framework.plugin.annotations.*;

/** The workspace's "Export to disk", which writes one file: a split's output folder, or another result's files. */
@Plugin(
        name = "Cotrace: Export Result",
        parameterLabels = {"Result", "File"},
        returnLabels = {},
        returnTypes = {},
        level = PluginLevel.Regular,
        quality = PluginQuality.Good)
@UIExportPlugin(description = "cotrace result (zip)", extension = "zip")
public final class ExportPlugin {
    @PluginVariant(requiredParameterLabels = {0, 1})
    public void export(PluginContext context, Result result, File file) throws IOException {
        if (!result.answer.has("files")) {
            result.then("export", new Parameters().set("file", file.getAbsolutePath()));
            return;
        }
        try (ZipOutputStream zip = new ZipOutputStream(new FileOutputStream(file))) {
            zip.putNextEntry(new ZipEntry("result.txt"));
            zip.write(result.toString().getBytes(StandardCharsets.UTF_8));
            for (Map.Entry<String, Object> each : result.answer.message("files").values.entrySet()) {
                zip.putNextEntry(new ZipEntry(each.getKey()));
                zip.write((byte[]) each.getValue());
            }
        }
    }
}
