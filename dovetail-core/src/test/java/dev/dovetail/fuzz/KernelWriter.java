package dev.dovetail.fuzz;

import static dev.dovetail.fuzz.Lines.applied;
import static dev.dovetail.fuzz.Program.STACK;
import static dev.dovetail.fuzz.Program.WIDTH;
import static dev.dovetail.fuzz.Registers.ROW;

import java.util.List;
import java.util.function.BiFunction;
import java.util.stream.IntStream;

/** Spells the statements that a device does alone. */
final class KernelWriter {
  private static final String STACK_ROW = "s32[1," + WIDTH + "]";

  private final ModuleWriter module;
  private final Lines lines;
  private final Registers registers;

  KernelWriter(ModuleWriter module, Lines lines, Registers registers) {
    this.module = module;
    this.lines = lines;
    this.registers = registers;
  }

  void mix(int to, String addend, int factor, boolean isFused) {
    BiFunction<Lines, String[], String> body =
        (at, rows) ->
            at.add(
                ROW,
                "add",
                at.add(ROW, "multiply", rows[0], at.filled(WIDTH, at.scalar(factor))),
                rows[1]);
    String[] operands = {registers.get(to), addend};
    registers.setElementwise(
        to, isFused ? fusion(operands, body, "") : body.apply(lines, operands));
  }

  void forward(Statement.Forward forward) {
    int register = forward.register();
    String value = registers.get(register);
    switch (forward.way()) {
      case BARRIER -> registers.setInPlace(register, lines.add(ROW, "opt-barrier", value));
      case DEPENDENCY ->
          registers.setInPlace(
              register,
              lines.add(ROW, "add-dependency", value, lines.add("token[]", "after-all()")));
      case BITCAST ->
          registers.setInPlace(
              register, lines.add(ROW, "bitcast", lines.add(STACK_ROW, "bitcast", value)));
      case COPY -> registers.copy(register);
    }
  }

  void patch(Statement.Patch patch) {
    // A kernel that writes in place may not read elsewhere in that buffer.
    String source =
        patch.from() == patch.to()
            ? lines.add(ROW, "not", registers.get(patch.from()))
            : registers.get(patch.from());
    String[] operands = {registers.writable(patch.to()), source};
    BiFunction<Lines, String[], String> update =
        (at, rows) ->
            at.add(ROW, "dynamic-update-slice", rows[0], at.head(WIDTH / 3, rows[1]), at.scalar(1));
    registers.setInPlace(
        patch.to(),
        switch (patch.way()) {
          case UPDATE -> update.apply(lines, operands);
          case FUSED_UPDATE -> fusion(operands, update, "");
          case SCATTER ->
              lines.add(
                  ROW,
                  applied(
                          "scatter",
                          operands[0],
                          lines.constant(IntStream.of(0, 5)),
                          lines.head(2, source))
                      + ", update_window_dims={}, inserted_window_dims={0},"
                      + " scatter_dims_to_operand_dims={0}, index_vector_dim=1, to_apply="
                      + module.reducer("add"));
          case ALIASED_FUSION ->
              fusion(
                  operands,
                  (at, rows) -> at.add(ROW, "subtract", rows),
                  ", output_to_operand_aliasing={{}: (0, {})}");
        });
  }

  void load(int to, String counter, boolean hasOffsets) {
    String row =
        lines.add(
            STACK_ROW,
            applied("dynamic-slice", registers.get(STACK), counter, lines.scalar(0))
                + ", dynamic_slice_sizes={1,"
                + WIDTH
                + "}"
                + offsets(hasOffsets));
    mix(to, lines.add(ROW, "bitcast", row), 3, false);
  }

  void store(int from, String counter, boolean hasOffsets) {
    String row = lines.add(STACK_ROW, "bitcast", registers.get(from));
    registers.setInPlace(
        STACK,
        lines.add(
            Registers.STACK,
            applied(
                    "dynamic-update-slice",
                    registers.writable(STACK),
                    row,
                    counter,
                    lines.scalar(0))
                + offsets(hasOffsets)));
  }

  private String fusion(
      String[] rows, BiFunction<Lines, String[], String> body, String attributes) {
    String fused =
        module.computation(
            "fused",
            List.of(ROW, ROW),
            (inner, parameters) -> {
              var _ = body.apply(inner, parameters);
            });
    return lines.add(ROW, applied("fusion", rows) + ", kind=kLoop, calls=" + fused + attributes);
  }

  private static String offsets(boolean hasOffsets) {
    return hasOffsets
        ? ", backend_config={\"dynamic_slice_config\":{\"loop_index\":\"0\",\"byte_offset\":\"0\",\"byte_stride\":\""
            + WIDTH * Integer.BYTES
            + "\"}}"
        : "";
  }
}
