package dev.dovetail.cost;

import dev.dovetail.collective.DeviceGrid;
import dev.dovetail.diagnostic.InvalidInputException;
import dev.dovetail.io.InputFile;
import dev.dovetail.io.Json;
import dev.dovetail.io.JsonWriter;
import dev.dovetail.io.SourceText;
import dev.dovetail.util.Units;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The JSON format of a cluster. */
final class ClusterFile {
  static final List<String> LABELS = List.of("name", "gpu_model", "table_key", "credit");

  private static final int FORMAT_VERSION = 1;
  private static final String OPERATION =
      "(all-gather|all-reduce|reduce-scatter|all-to-all|collective-broadcast|permute-one-way|permute-mutual|permute-two-way)";
  private static final List<String> CURVE = List.of("latency_us", "ramp_us", "gb_per_s");
  private static final List<String> REQUIRED =
      Stream.concat(
              Stream.of(
                  "memory_bytes",
                  "devices_per_host",
                  "devices_per_domain",
                  "gpu.memory_gb_per_s",
                  "gpu.launch_us",
                  "gpu.scalar_tflops",
                  "gpu.host_gb_per_s",
                  "gpu.sustained_share",
                  "gpu.overlap_slowdown",
                  "attention.forward_tflops",
                  "attention.backward_tflops",
                  "network.gb_per_s",
                  "network.hop_us",
                  "network.domain_hop_us"),
              Stream.of("bf16", "fp8", "tf32")
                  .flatMap(type ->
                      Stream.of(
                              "peak_tflops",
                              "tflops",
                              "overhead_us",
                              "extra_depth",
                              "half_rate_tiles")
                          .map(field -> "matmul." + type + "." + field)))
          .toList();
  private static final Pattern OPTIONAL =
      Pattern.compile(
          "gpu\\.(scatter_retry_ns|launch_gap_us|collective_slowdown|overlap_full_bytes)"
              + "|network\\.handshake_us|network\\.efficiency\\."
              + OPERATION
              + "|domain\\."
              + OPERATION
              + "\\.([2-9]|[1-9]\\d{1,5})\\.("
              + String.join("|", CURVE)
              + ")");
  private static final Pattern MAY_BE_ZERO =
      Pattern.compile(".*(_us|_ns|slowdown|full_bytes|extra_depth|half_rate_tiles)");

  private ClusterFile() {}

  static Cluster read(InputFile file) {
    SourceText source = SourceText.of(file);
    return source.quotingFaults(() -> read(Json.parse(file.name(), source.text())));
  }

  private static Cluster read(Json json) {
    Json version = json.get("format_version");
    if (version.number().orElse(0) != FORMAT_VERSION) {
      throw new InvalidInputException(
          (version.isPresent() ? version : json).position(),
          "expected a cluster file with \"format_version\": "
              + FORMAT_VERSION
              + (version.number().orElse(0) > FORMAT_VERSION
                  ? "; this one needs a later Dovetail"
                  : ""));
    }
    Cluster cluster =
        json.get("base").isPresent() ? base(json.get("base")) : new Cluster(Map.of(), Map.of());
    var labels = new HashMap<>(cluster.labels());
    labels.put("name", json.position().file().replaceAll(".*[/\\\\]|\\.json$", ""));
    var numbers = new TreeMap<String, Double>();
    for (String key : json.keys()) {
      if (LABELS.contains(key)) {
        labels.put(key, json.get(key).text());
      } else if (!key.equals("format_version") && !key.equals("base")) {
        flatten(key, json.get(key), numbers);
      }
    }
    if (json.get("base").isPresent() && numbers.containsKey("devices_per_host")) {
      cluster = cluster.with("devices_per_host", numbers.get("devices_per_host"));
    }
    cluster.numbers("").forEach(numbers::putIfAbsent);
    Stream<String> curves =
        numbers.keySet().stream()
            .filter(key -> key.startsWith("domain."))
            .flatMap(key -> CURVE.stream().map(field -> key.replaceFirst("\\w+$", field)));
    List<String> missing =
        Stream.concat(REQUIRED.stream(), curves)
            .distinct()
            .filter(key -> !numbers.containsKey(key))
            .toList();
    if (!missing.isEmpty()
        || numbers.keySet().stream().noneMatch(key -> key.startsWith("domain.all-gather."))) {
      throw new InvalidInputException(
          json.position(),
          "the cluster lacks "
              + (missing.isEmpty() ? "domain.all-gather" : Units.some(missing))
              + "; give those, or a \"base\" such as \"h100\" to take them from");
    }
    return new Cluster(labels, numbers);
  }

  private static Cluster base(Json name) {
    try {
      return Cluster.named(name.text());
    } catch (InvalidInputException e) {
      throw new InvalidInputException(
          name.position(), "the base must be one of " + String.join(", ", Cluster.BUILT_IN));
    }
  }

  private static void flatten(String key, Json value, Map<String, Double> numbers) {
    if (value.isObject()) {
      value.keys().forEach(member -> flatten(key + "." + member, value.get(member), numbers));
      return;
    }
    double number = value.number().orElse(Double.NaN);
    faultIn(key, number)
        .ifPresent(fault -> {
          throw new InvalidInputException(value.position(), fault);
        });
    numbers.put(key, number);
  }

  /** What is wrong with a number under a key. */
  static Optional<String> faultIn(String key, double value) {
    if (!REQUIRED.contains(key) && !OPTIONAL.matcher(key).matches()) {
      return Optional.of("a cluster has no number named " + key);
    }
    if (key.startsWith("devices_per")) {
      return value >= 1 && value <= DeviceGrid.MAX_DEVICES && value == Math.rint(value)
          ? Optional.empty()
          : Optional.of(key + " must be a whole number from 1 to " + DeviceGrid.MAX_DEVICES);
    }
    boolean mayBeZero = MAY_BE_ZERO.matcher(key).matches();
    return value >= (mayBeZero ? 0 : 1e-6) && value <= 1e15
        ? Optional.empty()
        : Optional.of(key + " must be a number from " + (mayBeZero ? "0" : "1e-6") + " to 1e15");
  }

  static String write(Cluster cluster) {
    Map<String, Object> json = JsonWriter.object("format_version", FORMAT_VERSION);
    LABELS.stream()
        .filter(key -> !cluster.label(key).isEmpty())
        .forEach(key -> json.put(key, cluster.label(key)));
    json.putAll(
        nested(
            Stream.concat(REQUIRED.stream(), cluster.numbers("").keySet().stream())
                .distinct()
                .toList(),
            "",
            cluster));
    // Objects of numbers alone read best on one line.
    return Pattern.compile("\\{[^{}]*}")
        .matcher(JsonWriter.write(json))
        .replaceAll(flat -> Matcher.quoteReplacement(flat.group().replaceAll("\n *", " ")));
  }

  private static Map<String, Object> nested(List<String> keys, String prefix, Cluster cluster) {
    var members = new LinkedHashMap<String, Object>();
    keys.stream()
        .collect(
            Collectors.groupingBy(
                key -> key.substring(prefix.length()).replaceFirst("\\..*", ""),
                LinkedHashMap::new,
                Collectors.toList()))
        .forEach((member, below) -> {
          if (below.getFirst().equals(prefix + member)) {
            double value = cluster.number(prefix + member);
            members.put(member, value == Math.rint(value) ? (Object) (long) value : (Object) value);
          } else {
            members.put(member, nested(below, prefix + member + ".", cluster));
          }
        });
    return members;
  }
}
