package dev.dovetail.fuzz;

import dev.dovetail.Dovetail;
import dev.dovetail.Effort;
import dev.dovetail.Options;
import dev.dovetail.collective.DeviceAssignment;
import dev.dovetail.collective.DeviceGrid;
import dev.dovetail.eval.ArrayValue;
import dev.dovetail.eval.Npz;
import dev.dovetail.eval.Value;
import dev.dovetail.fuzz.oracle.Oracle;
import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.ElementType;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.plan.Plan;
import dev.dovetail.result.HangCheck;
import dev.dovetail.runtime.Arguments;
import dev.dovetail.runtime.Executable;
import dev.dovetail.runtime.Outcome;
import dev.dovetail.runtime.Session;
import dev.dovetail.runtime.transport.VirtualTransport;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/**
 * A module with all that it takes to check, reorder and run it again in the same way.
 *
 * @param suitsOracle whether it exchanges only the flat integers that the oracle knows
 * @param hasWholeInputs whether its floats are small whole numbers, whose sums are exact
 */
record Subject(Program program, HloModule module, boolean suitsOracle, boolean hasWholeInputs) {
  private static final List<Integer> COSTS_MICROS = List.of(1, 10, 100, 1000, 1000);
  private static final int INPUTS_FOR_DATA_FLOW = 3;
  private static final Duration RUN_LIMIT = Duration.ofSeconds(60);

  static Subject of(Program program) {
    return new Subject(program, Dovetail.parse(ModuleWriter.text(program)), true, false);
  }

  Subject with(HloModule other) {
    return new Subject(program, other, suitsOracle, hasWholeInputs);
  }

  Subject withWholeInputs() {
    return new Subject(program, module, suitsOracle, true);
  }

  /** The costs differ widely, so that nearly any order can be improved. */
  Options options() {
    return Options.defaults()
        .withCollectiveStreams(program.collectiveStreams())
        .withCostModel((_, instruction) -> OptionalDouble.of(micros(instruction)))
        .withExact(isExact())
        .withForcedRewrites(true)
        .withEffort(Effort.QUICK)
        .withKeepSync(keepsSync())
        .withSplitCycles(splitsCycles())
        .withPipelineParallel(isPipelineParallel());
  }

  HangCheck check() {
    return Dovetail.check(module, options());
  }

  /** The oracle on each set of inputs. Runs and saved cases have the first. */
  List<Oracle> oracles() {
    return IntStream.range(0, !suitsOracle ? 0 : program.decidesByData() ? INPUTS_FOR_DATA_FLOW : 1)
        .mapToObj(inputs ->
            Oracle.of(
                module,
                program.collectiveStreams(),
                IntStream.range(0, program.devices())
                    .mapToObj(device -> arguments(inputs, device))
                    .toList()))
        .toList();
  }

  Plan plan() {
    return Plan.of(module, new DeviceGrid(1, program.devices()), program.collectiveStreams());
  }

  /** What {@code run} does, without its files. It notes each annotation that is not true. */
  Outcome run(List<String> notes) {
    Plan plan = plan();
    var executable = new Executable(plan, program.devices());
    var session =
        new Session(executable, new VirtualTransport(), DeviceAssignment.identity(plan.grid()));
    Outcome outcome = session.run(device -> arguments(0, device), Optional.of(RUN_LIMIT));
    notes.addAll(session.notes());
    return outcome;
  }

  /** Writes the module's costs, its inputs, and the options that the commands need. */
  void saveSetting(Path folder) throws IOException {
    Files.writeString(folder.resolve("costs.pbtxt"), Dovetail.profile(module, options()));
    var arrays = new LinkedHashMap<String, ArrayValue>();
    for (int number = 0; number <= Program.STACK; number++) {
      ArrayValue all = ArrayValue.allocate(Arguments.stacked(shape(number), program.devices()));
      for (int device = 0; device < program.devices(); device++) {
        MemorySegment own = argument(0, number, device).data();
        all.data().asSlice(device * own.byteSize()).copyFrom(own);
      }
      arrays.put("arg" + number, all);
    }
    Npz.write(folder.resolve("inputs.npz"), arrays);
    Files.writeString(
        folder.resolve("options.txt"),
        "all: --collective-streams "
            + program.collectiveStreams()
            + "\nrun: --inputs inputs.npz\nschedule: --profile costs.pbtxt --effort quick"
            + (hasTightMemory() ? " --memory-limit (the peak that analyze gives)" : "")
            + (keepsSync() ? " --keep-sync" : "")
            + "\noptimize: as schedule, and --force-rewrites"
            + (isExact() ? " --exact" : "")
            + "\ndecompose:"
            + (splitsCycles() ? " --split-cycles" : "")
            + (isPipelineParallel() ? " --pipeline-parallel" : "")
            + "\n");
  }

  boolean hasTightMemory() {
    return program.seed() % 7 == 0;
  }

  boolean isExact() {
    return program.seed() % 11 < 4;
  }

  private boolean keepsSync() {
    return program.seed() % 3 == 0;
  }

  private boolean splitsCycles() {
    return program.seed() % 2 == 0;
  }

  private boolean isPipelineParallel() {
    return program.seed() % 5 == 0;
  }

  private int micros(Instruction instruction) {
    return new Dice(31 * program.seed() + instruction.name().hashCode()).among(COSTS_MICROS);
  }

  private List<Value> arguments(int inputs, int device) {
    return IntStream.rangeClosed(0, Program.STACK)
        .<Value>mapToObj(number -> argument(inputs, number, device))
        .toList();
  }

  private ArrayValue argument(int inputs, int number, int device) {
    var random =
        new SplittableRandom(
            Objects.hash(program.seed(), inputs, number, program.replicates(number) ? 0 : device));
    long count = shape(number).elementCount();
    IntStream bits =
        shape(number).type() == ElementType.F32
            ? random
                .doubles(count, 0, 50)
                .map(value -> hasWholeInputs ? Math.floor(value) : value)
                .mapToInt(value -> Float.floatToIntBits((float) value))
            : random.ints(count);
    return ArrayValue.of(shape(number), MemorySegment.ofArray(bits.toArray()));
  }

  private ArrayShape shape(int number) {
    return (ArrayShape) module.entry().instruction(module.entry().parameterId(number)).shape();
  }
}
