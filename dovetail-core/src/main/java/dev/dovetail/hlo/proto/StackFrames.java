package dev.dovetail.hlo.proto;

import dev.dovetail.diagnostic.InvalidInputException;
import dev.dovetail.diagnostic.Position;
import dev.dovetail.hlo.Attribute;
import dev.dovetail.hlo.DebugTable;
import dev.dovetail.hlo.proto.schema.FramesProto;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The four tables behind a {@code stack_frame_id}. Their rows count from 1. */
final class StackFrames {
  private record Table(String name, Slot rows, Syntax<Object> row) {
    Table(String name, String field, Syntax<?> row) {
      this(name, Slot.of(FramesProto.getDescriptor(), field), Slot.<Syntax<Object>>cast(row));
    }
  }

  private static final List<Table> TABLES =
      List.of(
          new Table("FileNames", "file_names", Strings.QUOTED),
          new Table("FunctionNames", "function_names", Strings.QUOTED),
          new Table("FileLocations", "locations", location()),
          new Table("StackFrames", "frames", frame()));

  private StackFrames() {}

  static List<DebugTable> read(FramesProto frames, Position position) {
    var tables = new ArrayList<DebugTable>();
    for (Table table : TABLES) {
      var rows = new ArrayList<Attribute>();
      for (Object row : (List<?>) table.rows.get(frames)) {
        rows.add(new Attribute(String.valueOf(rows.size() + 1), table.row.print(row), position));
      }
      tables.add(new DebugTable(table.name, rows));
    }
    return tables.stream().allMatch(table -> table.rows().isEmpty()) ? List.of() : tables;
  }

  static FramesProto write(List<DebugTable> tables) {
    var frames = FramesProto.newBuilder();
    for (Table table : TABLES) {
      var rows = new ArrayList<>();
      tables.stream()
          .filter(each -> each.name().equals(table.name))
          .flatMap(each -> each.rows().stream())
          .forEach(row -> {
            if (!row.name().equals(String.valueOf(rows.size() + 1))) {
              throw new InvalidInputException(
                  row.position(),
                  "cannot write " + table.name + " as a proto: expected row " + (rows.size() + 1));
            }
            rows.add(table.row.parse(row));
          });
      table.rows.set(frames, rows);
    }
    return frames.build();
  }

  private static Syntax<FramesProto.Location> location() {
    var type = FramesProto.Location.getDefaultInstance();
    return Syntax.keyed(
        type,
        " ",
        Stream.of("file_name_id", "function_name_id", "line", "end_line", "column", "end_column")
            .map(key -> SlotField.of(type, key).always())
            .toArray(Field[]::new));
  }

  private static Syntax<FramesProto.Frame> frame() {
    var type = FramesProto.Frame.getDefaultInstance();
    // XLA prints a frame's parent one too high.
    Syntax<Integer> parent = Syntax.INT.map(printed -> Math.max(0, printed - 1), id -> id + 1);
    return Syntax.keyed(
        type,
        " ",
        SlotField.of(type, "file_location_id").always(),
        SlotField.of(type, "parent_frame_id", parent).always());
  }
}
