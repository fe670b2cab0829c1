package dev.dovetail.hlo.attribute;

import static java.util.stream.Collectors.joining;

import dev.dovetail.hlo.Attribute;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;

/** The entries of {@code frontend_attributes} that Dovetail understands. */
public enum Frontend {
  SCHEDULING_GROUP("_scheduling_group_id"),
  STREAM_ANNOTATION("_xla_stream_annotation"),
  COLLECTIVES_GROUP("_collectives_group"),
  COLLECTIVE_STREAM("_xla_gpu_collective_stream"),
  OPERAND_MEMORY_SPACES("operands_memory_spaces"),
  RESULT_MEMORY_SPACES("results_memory_spaces"),
  SEND_RECV_PAIRS("_xla_send_recv_source_target_pairs"),
  SEND_RECV_PIPELINE("_xla_send_recv_pipeline"),
  SEND_RECV_VALIDATION("_xla_send_recv_validation"),
  SHARDY_SHARDING("xla.sdy.sharding"),
  WRITTEN_BY("dovetail_written_by");

  private static final Function<Attribute, Map<String, Attribute>> ENTRIES = Frontend::entries;

  private final String key;

  Frontend(String key) {
    this.key = key;
  }

  public String key() {
    return key;
  }

  /** The entry, unquoted and at its own place. */
  public Optional<Attribute> of(Instruction instruction) {
    return find(instruction, key);
  }

  public boolean isIn(Instruction instruction) {
    return of(instruction).isPresent();
  }

  /** Whether the entry is present and has that value. */
  public boolean is(Instruction instruction, String value) {
    return of(instruction).filter(entry -> entry.value().equals(value)).isPresent();
  }

  /** The instruction with the entry added or replaced, and all sorted as XLA prints them. */
  public Instruction set(Instruction instruction, String value) {
    var entries =
        new TreeMap<>(
            Keys.FRONTEND_ATTRIBUTES
                .written(instruction)
                .map(Attribute::asFields)
                .orElse(Map.of()));
    entries.put(key, value);
    return Keys.FRONTEND_ATTRIBUTES.set(
        instruction,
        entries.entrySet().stream()
            .map(entry -> entry.getKey() + "=" + spelled(entry.getValue()))
            .collect(joining(",", "{", "}")));
  }

  /** The entry under any key. */
  public static Optional<Attribute> find(Instruction instruction, String key) {
    return Keys.FRONTEND_ATTRIBUTES
        .written(instruction)
        .filter(all -> all.value().contains(key))
        .map(all -> all.as(ENTRIES).get(key));
  }

  /** The header's entry under any key. */
  public static Optional<Attribute> find(HloModule module, String key) {
    return Keys.FRONTEND_ATTRIBUTES.written(module).map(all -> all.as(ENTRIES).get(key));
  }

  private static Map<String, Attribute> entries(Attribute all) {
    var entries = new HashMap<String, Attribute>();
    all.asFields()
        .forEach((key, value) -> {
          int column = Math.max(0, all.value().indexOf(value, all.value().indexOf(key)));
          entries.put(key, new Attribute(key, value, all.position().plus(column)));
        });
    return Map.copyOf(entries);
  }

  private static String spelled(String value) {
    return value.matches("\\{[\\d{},]*}")
        ? value
        : '"' + value.replace("\\", "\\\\").replace("\"", "\\\"").replace("\n", "\\n") + '"';
  }
}
