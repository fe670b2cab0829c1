package dev.dovetail.cost;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.dovetail.cost.proto.ProfileProto;
import dev.dovetail.diagnostic.InvalidInputException;
import dev.dovetail.diagnostic.Position;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.io.InputFile;
import dev.dovetail.io.ProtoFile;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Measured costs, by instruction name: a PGLE profile as XLA and JAX write it. */
public final class Profile {
  private static final Pattern CLONE_SUFFIX = Pattern.compile("\\.remat\\d*$");
  private static final String SCOPE = "::";

  private final String file;
  private final ProfileProto proto;

  private Profile(String file, ProfileProto proto) {
    this.file = file;
    this.proto = proto;
  }

  /** Reads a profile in protobuf's text or binary format, plain or gzipped. */
  public static Profile read(Path path) {
    return of(InputFile.read(path));
  }

  /** Reads a profile in protobuf's text format. */
  public static Profile parse(String text) {
    return of(InputFile.of("profile", text.getBytes(UTF_8)));
  }

  private static Profile of(InputFile file) {
    ProfileProto.Builder builder = ProfileProto.newBuilder();
    ProtoFile source = ProtoFile.read(file, builder, "a PGLE profile");
    for (int i = 0; i < builder.getCostsCount(); i++) {
      requireTime(
          source, "costs", i, builder.getCosts(i).getName(), builder.getCosts(i).getCostUs());
    }
    for (int i = 0; i < builder.getLatenciesCount(); i++) {
      requireTime(
          source,
          "latencies",
          i,
          builder.getLatencies(i).getSource(),
          builder.getLatencies(i).getLatencyUs());
    }
    if (builder.getCostsCount() + builder.getLatenciesCount() == 0) {
      throw new InvalidInputException(
          new Position(file.name(), 1, 1), "expected a PGLE profile, but there are no costs in it");
    }
    return new Profile(file.name(), builder.build());
  }

  private static void requireTime(
      ProtoFile source, String field, int index, String name, double micros) {
    if (!(micros >= 0 && micros <= Cost.MAX_MICROS)) {
      throw new InvalidInputException(
          source.position(field, index),
          "the time of '" + name + "' must be from 0 to " + Cost.MAX_MICROS + " us, not " + micros);
    }
  }

  /** The file that the profile came from. */
  public String file() {
    return file;
  }

  /**
   * The microseconds for each name in a module. Entries for other fingerprints are left out,
   * repeats and rematerialized clones are averaged, and a latency is named {@code source->target}.
   */
  public Map<String, Double> microsByName(HloModule module) {
    String prefix =
        Keys.FRONTEND_ATTRIBUTES
                .written(module)
                .map(all -> all.asFields().getOrDefault("fingerprint_before_lhs", ""))
                .orElse("")
            + SCOPE;
    var sums = new HashMap<String, double[]>();
    BiConsumer<String, Double> count =
        (name, micros) -> {
          if (name.startsWith(prefix) || !name.contains(SCOPE)) {
            double[] sum =
                sums.computeIfAbsent(originalName(name.replace(prefix, "")), _ -> new double[2]);
            sum[0] += micros;
            sum[1]++;
          }
        };
    proto.getCostsList().forEach(cost -> count.accept(cost.getName(), cost.getCostUs()));
    proto
        .getLatenciesList()
        .forEach(latency ->
            count.accept(latency.getSource() + "->" + latency.getTarget(), latency.getLatencyUs()));
    return sums.entrySet().stream()
        .collect(
            Collectors.toUnmodifiableMap(
                Map.Entry::getKey, entry -> entry.getValue()[0] / entry.getValue()[1]));
  }

  /** The name under which an instruction, which may be a rematerialized clone, is listed. */
  public static String originalName(String name) {
    return name.contains(".remat") ? CLONE_SUFFIX.matcher(name).replaceFirst("") : name;
  }
}
