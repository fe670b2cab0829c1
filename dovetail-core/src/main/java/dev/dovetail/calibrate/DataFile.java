package dev.dovetail.calibrate;

import dev.dovetail.cost.Cluster;
import dev.dovetail.cost.CollectiveTable;
import dev.dovetail.cost.TableEntry;
import dev.dovetail.cost.proto.MatmulTableProto;
import dev.dovetail.diagnostic.InvalidInputException;
import dev.dovetail.hlo.ElementType;
import dev.dovetail.io.GpuChoice;
import dev.dovetail.io.InputFile;
import dev.dovetail.io.ProtoFile;
import dev.dovetail.io.SourceText;
import dev.dovetail.model.kernel.Product;
import dev.dovetail.model.network.Route;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.LongStream;

/** Reads any file of measurements, telling its kind from its contents. */
final class DataFile {
  private static final Pattern TEXT_TABLE = Pattern.compile("\\bentries\\s*:?\\s*[{<]");
  private static final Pattern MATMUL_FIELD = Pattern.compile("\\bflops\\s*:?\\s*[{<]");

  private DataFile() {}

  static List<Sample> read(Path path, Cluster cluster, LogHints hints, Consumer<String> notes) {
    InputFile file = InputFile.read(path);
    SourceText source = SourceText.of(file);
    String text = source.text();
    // Logs may hold colour codes, but no log opens with a table's field tag and then such bytes.
    boolean binary = source.isBinary() && file.bytes()[0] < ' ';
    if (binary
        ? file.bytes()[0] == '\n'
        : TEXT_TABLE.matcher(text).find() && MATMUL_FIELD.matcher(text).find()) {
      return products(file, cluster);
    }
    if (binary || TEXT_TABLE.matcher(text).find()) {
      return exchanges(CollectiveTable.read(file.name(), file.bytes()), cluster);
    }
    return SweepCsv.recognises(text)
        ? SweepCsv.read(source, cluster)
        : NcclLog.read(source, hints, cluster, notes);
  }

  private static List<Sample> exchanges(CollectiveTable table, Cluster cluster) {
    var samples = new ArrayList<Sample>();
    for (TableEntry entry : table.entries(cluster)) {
      Route route =
          Route.of(
              entry.opcode(),
              entry.groups(),
              entry.pairs(),
              Route.domainSize(cluster, entry.deviceCount()));
      if (route.members() > 1) {
        entry
            .micros()
            .ifPresent(micros ->
                samples.add(new Sample.OfExchange(route, (double) entry.bytes(), micros)));
      }
    }
    return samples;
  }

  private static List<Sample> products(InputFile file, Cluster cluster) {
    MatmulTableProto.Builder table = MatmulTableProto.newBuilder();
    ProtoFile source = ProtoFile.read(file, table, "an XLA matrix table");
    var byGpu = new LinkedHashMap<String, List<Sample>>();
    for (int gpu = 0; gpu < table.getEntriesCount(); gpu++) {
      List<Sample> samples =
          byGpu.computeIfAbsent(table.getEntries(gpu).getKey(), _ -> new ArrayList<>());
      List<MatmulTableProto.Row> rows = table.getEntries(gpu).getValue().getEntriesList();
      for (int index = 0; index < rows.size(); index++) {
        MatmulTableProto.Row row = rows.get(index);
        for (MatmulTableProto.Rate rate : row.getFlopsList()) {
          Optional<ElementType> type = ElementType.fromText(rate.getKey().replaceFirst("x.*", ""));
          if (type.isEmpty()
              || LongStream.of(row.getB(), row.getM(), row.getN(), row.getK(), rate.getValue())
                  .anyMatch(value -> value <= 0)) {
            throw new InvalidInputException(
                source.rowPosition(gpu, index),
                "an entry needs positive b, m, n, k and flops, under a key such as"
                    + " bf16xbf16->bf16");
          }
          var product =
              new Product(
                  (double) row.getB() * (double) row.getM() * (double) row.getN(),
                  (double) row.getK(),
                  type.get(),
                  false);
          samples.add(
              new Sample.OfProduct(product, product.flops() / (double) rate.getValue() * 1e6));
        }
      }
    }
    return GpuChoice.pick(file.name(), byGpu, cluster.label("table_key"));
  }
}
