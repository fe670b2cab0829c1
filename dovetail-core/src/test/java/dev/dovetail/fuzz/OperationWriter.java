package dev.dovetail.fuzz;

import static dev.dovetail.fuzz.Lines.applied;
import static dev.dovetail.fuzz.Lines.array;
import static dev.dovetail.fuzz.Lines.braces;
import static dev.dovetail.fuzz.Lines.tuple;
import static dev.dovetail.fuzz.Program.WIDTH;
import static dev.dovetail.fuzz.Registers.ROW;

import dev.dovetail.fuzz.Operation.Kind;
import dev.dovetail.fuzz.Statement.Launch;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/** Spells operations that take a row and give a row, in each of the ways to start them. */
final class OperationWriter {
  static final String TRANSFER = tuple(ROW, "u32[]", "token[]");

  /**
   * Work that has been started.
   *
   * @param writesInPlace whether its result lies in the buffer of an operand
   * @param done adds the done, and gives the resulting row, if there is one
   */
  record Started(boolean writesInPlace, Supplier<Optional<String>> done) {}

  private record Operand(String name, String shape) {}

  /** A collective as it would be written plainly, and how its result becomes a row. */
  private record Plain(
      String opcode,
      List<Operand> operands,
      String shape,
      String attributes,
      UnaryOperator<String> toRow) {
    String[] names() {
      return operands.stream().map(Operand::name).toArray(String[]::new);
    }

    List<String> shapes() {
      return operands.stream().map(Operand::shape).toList();
    }
  }

  private final ModuleWriter module;
  private final Lines lines;

  OperationWriter(ModuleWriter module, Lines lines) {
    this.module = module;
    this.lines = lines;
  }

  Started start(Operation operation, String row, Launch launch) {
    return switch (operation.kind()) {
      case SEND, RECEIVE -> {
        int channel = module.number();
        String start = startTransfer(operation, row, channel, launch.stream());
        yield new Started(false, () -> endTransfer(operation.kind(), start, channel));
      }
      case COPY -> {
        String start = lines.add(tuple(ROW, ROW, "u32[]"), "copy-start", row);
        yield new Started(false, () -> Optional.of(lines.add(ROW, "copy-done", start)));
      }
      default -> startCollective(plain(operation, row), launch);
    };
  }

  String startTransfer(Operation operation, String row, int channel, Launch.Stream stream) {
    String token = lines.add("token[]", "after-all()");
    return lines.add(
        TRANSFER,
        (operation.kind() == Kind.SEND ? applied("send", row, token) : applied("recv", token))
            + ", channel_id="
            + channel
            + ", frontend_attributes={_xla_send_recv_source_target_pairs=\""
            + braces(operation.sets())
            + "\""
            + (operation.windows().isEmpty()
                ? ""
                : ",_xla_send_recv_validation=\"" + braces(operation.windows()) + "\"")
            + annotation(stream).map(text -> "," + text).orElse("")
            + "}");
  }

  Optional<String> endTransfer(Kind kind, String start, int channel) {
    if (kind == Kind.SEND) {
      lines.add("token[]", applied("send-done", start) + ", channel_id=" + channel);
      return Optional.empty();
    }
    String done =
        lines.add(tuple(ROW, "token[]"), applied("recv-done", start) + ", channel_id=" + channel);
    return Optional.of(lines.element(ROW, done, 0));
  }

  /** The attributes of an all-reduce or a reduce-scatter. */
  String reducing(String opcode, List<List<Integer>> groups) {
    return among(groups) + ", use_global_device_ids=true, to_apply=" + module.reducer(opcode);
  }

  static String streamAttribute(Launch.Stream stream) {
    return annotation(stream).map(text -> ", frontend_attributes={" + text + "}").orElse("");
  }

  private Started startCollective(Plain plain, Launch launch) {
    boolean isRagged = plain.opcode.equals("ragged-all-to-all");
    if (launch.form() == Launch.Form.PLAIN) {
      String result =
          lines.add(plain.shape, applied(plain.opcode, plain.names()) + plain.attributes);
      return new Started(isRagged, () -> Optional.of(plain.toRow.apply(result)));
    }
    String marks = streamAttribute(launch.stream()) + backendConfig(launch);
    String family =
        launch.form() != Launch.Form.WRAPPED
                && Set.of("all-reduce", "all-gather", "collective-permute").contains(plain.opcode)
            ? plain.opcode
            : "async";
    String start =
        switch (family) {
          case "async" -> {
            String wrapped =
                module.computation(
                    "wrapped",
                    plain.shapes(),
                    (inner, parameters) ->
                        inner.add(
                            plain.shape, applied(plain.opcode, parameters) + plain.attributes));
            yield lines.add(
                tuple(tuple(plain.shapes().toArray(String[]::new)), plain.shape),
                applied("async-start", plain.names()) + ", calls=" + wrapped + marks);
          }
          case "all-reduce" -> {
            String[] copies =
                plain.operands.stream()
                    .map(one -> lines.add(one.shape, "copy", one.name))
                    .toArray(String[]::new);
            yield lines.add(
                plain.shape, applied("all-reduce-start", copies) + plain.attributes + marks);
          }
          default ->
              lines.add(
                  tuple(plain.shapes().getFirst(), plain.shape),
                  applied(family + "-start", plain.names()) + plain.attributes + marks);
        };
    return new Started(
        isRagged || family.equals("all-reduce"),
        () -> Optional.of(plain.toRow.apply(lines.add(plain.shape, family + "-done", start))));
  }

  private Plain plain(Operation operation, String row) {
    List<List<Integer>> sets = operation.sets();
    int share = WIDTH / sets.getFirst().size();
    var whole = List.of(new Operand(row, ROW));
    UnaryOperator<String> same = UnaryOperator.identity();
    return switch (operation.kind()) {
      case SUM -> new Plain("all-reduce", whole, ROW, reducing("add", sets), same);
      case MAXIMUM -> new Plain("all-reduce", whole, ROW, reducing("maximum", sets), same);
      case HALF_SUM ->
          new Plain(
              "all-reduce",
              head(WIDTH / 2, row),
              array(WIDTH / 2),
              reducing("add", sets),
              half -> repeated(half, 2));
      case COMBINED_SUM ->
          new Plain(
              "all-reduce",
              List.of(whole.getFirst(), new Operand(lines.add(ROW, "multiply", row, row), ROW)),
              tuple(ROW, ROW),
              reducing("add", sets),
              both ->
                  lines.add(
                      ROW, "subtract", lines.element(ROW, both, 0), lines.element(ROW, both, 1)));
      case BROADCAST -> new Plain("collective-broadcast", whole, ROW, among(sets), same);
      case GATHER ->
          new Plain(
              "all-gather",
              head(share, row),
              ROW,
              among(sets) + ", use_global_device_ids=true, dimensions={0}",
              same);
      case REDUCE_SCATTER ->
          new Plain(
              "reduce-scatter",
              whole,
              array(share),
              reducing("add", sets) + ", dimensions={0}",
              part -> repeated(part, WIDTH / share));
      case ALL_TO_ALL ->
          new Plain("all-to-all", whole, ROW, among(sets) + ", dimensions={0}", same);
      case RAGGED_ALL_TO_ALL ->
          new Plain("ragged-all-to-all", raggedOperands(row, sets), ROW, among(sets), same);
      case PERMUTE ->
          new Plain(
              "collective-permute",
              whole,
              ROW,
              ", channel_id=1, source_target_pairs=" + braces(sets),
              same);
      case SEND, RECEIVE, COPY ->
          throw new IllegalArgumentException(operation + " is no collective");
    };
  }

  /** Each rank sends each peer all but the last element of that peer's share. */
  private List<Operand> raggedOperands(String row, List<List<Integer>> groups) {
    int size = groups.getFirst().size();
    int share = WIDTH / size;
    String ownOffset =
        lines.ofDevice(device ->
            share * groups.stream().mapToInt(group -> group.indexOf(device)).max().orElseThrow());
    var sizes = new Operand(lines.filled(size, lines.scalar(share - 1)), array(size));
    return List.of(
        new Operand(row, ROW),
        new Operand(lines.add(ROW, "negate", row), ROW),
        new Operand(
            lines.constant(IntStream.range(0, size).map(rank -> rank * share)), array(size)),
        sizes,
        new Operand(lines.filled(size, ownOffset), array(size)),
        sizes);
  }

  private List<Operand> head(int elements, String row) {
    return List.of(new Operand(lines.head(elements, row), array(elements)));
  }

  private String repeated(String part, int times) {
    return lines.add(
        ROW,
        "concatenate(" + String.join(", ", Collections.nCopies(times, part)) + "), dimensions={0}");
  }

  private static String among(List<List<Integer>> groups) {
    return ", channel_id=1, replica_groups=" + braces(groups);
  }

  private static Optional<String> annotation(Launch.Stream stream) {
    return switch (stream) {
      case ANNOTATED_1 -> Optional.of("_xla_stream_annotation=\"1\"");
      case ANNOTATED_2 -> Optional.of("_xla_stream_annotation=\"2\"");
      case USUAL, DOMAIN -> Optional.empty();
    };
  }

  private static String backendConfig(Launch launch) {
    var fields = new ArrayList<String>();
    if (launch.form() == Launch.Form.MARKED_SYNC) {
      fields.add("\"is_sync\":true");
    }
    if (launch.stream() == Launch.Stream.DOMAIN) {
      fields.add("\"communication_domain\":\"COLLECTIVE_COMMUNICATION_DOMAIN_SCALE_UP_FABRIC\"");
    }
    return fields.isEmpty()
        ? ""
        : ", backend_config={\"collective_backend_config\":{" + String.join(",", fields) + "}}";
  }
}
