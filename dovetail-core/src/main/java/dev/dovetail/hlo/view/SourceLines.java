package dev.dovetail.hlo.view;

import dev.dovetail.hlo.Attribute;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.attribute.Metadata;
import dev.dovetail.util.Adjacency;
import dev.dovetail.util.IntList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Finds the line of the user's program that an instruction came from. */
public final class SourceLines {

  private final HloModule module;
  private final Map<String, Attribute> rows = new HashMap<>();
  private final Map<Computation, int[]> lenders = new HashMap<>();

  public SourceLines(HloModule module) {
    this.module = module;
    module
        .debugTables()
        .forEach(table -> table.rows().forEach(row -> rows.put(table.name() + row.name(), row)));
  }

  /**
   * {@code file:line} of the instruction or else of its nearest neighbour that has one; or empty.
   */
  public String nearest(Computation computation, int id) {
    int lender = lenders.computeIfAbsent(computation, this::findLenders)[id];
    return lender < 0 ? "" : own(withSource(computation.instruction(lender))).orElse("");
  }

  /** For each instruction, the nearest one along operand edges that names a source; else -1. */
  private int[] findLenders(Computation computation) {
    int[] lender = new int[computation.size()];
    var queue = new IntList();
    for (int id = 0; id < lender.length; id++) {
      lender[id] = Metadata.namesSource(withSource(computation.instruction(id))) ? id : -1;
      if (lender[id] >= 0) {
        queue.add(id);
      }
    }
    Adjacency users = Users.of(computation);
    for (int i = 0; i < queue.size(); i++) {
      int id = queue.get(i);
      for (int[] neighbours : List.of(users.of(id), computation.operandIds(id))) {
        for (int neighbour : neighbours) {
          if (lender[neighbour] < 0) {
            lender[neighbour] = lender[id];
            queue.add(neighbour);
          }
        }
      }
    }
    return lender;
  }

  private Instruction withSource(Instruction instruction) {
    return Metadata.namesSource(instruction) ? instruction : AsyncOps.work(module, instruction);
  }

  private Optional<String> own(Instruction instruction) {
    Metadata metadata = Metadata.of(instruction);
    if (!metadata.source().isEmpty()) {
      return Optional.of(metadata.source());
    }
    return row("StackFrames", metadata.stackFrameId())
        .flatMap(frame -> row("FileLocations", frame.asFields().get("file_location_id")))
        .map(Attribute::asFields)
        .flatMap(place ->
            row("FileNames", place.get("file_name_id"))
                .map(file -> file.asString() + ":" + place.getOrDefault("line", "0")));
  }

  private Optional<Attribute> row(String table, @Nullable String id) {
    return Optional.ofNullable(rows.get(table + id));
  }
}
