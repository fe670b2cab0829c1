package dev.dovetail.fuzz;

import dev.dovetail.Dovetail;
import dev.dovetail.fuzz.Breach.Stage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Gatherers;
import java.util.stream.LongStream;

/**
 * Tries a range of seeds: {@code Fuzz FIRST COUNT FOLDER [STAGE...]}. It prints each breach and the
 * shares of the verdicts, and exits with 1 if there was a breach. The first few programs with each
 * kind of breach are shrunk and saved in the folder.
 *
 * <p>{@code -Dsaved=N} says how many, {@code -Dthreads=N} tries so many programs at once, and
 * {@code -Drefusals=true} also prints each proposal that the gate refused.
 */
public final class Fuzz {
  private static final int SAVED_OF_EACH_KIND = Integer.getInteger("saved", 3);

  private static final int THREADS = Integer.getInteger("threads", 1);
  private static final boolean PRINTS_REFUSALS = Boolean.getBoolean("refusals");

  private Fuzz() {}

  public static void main(String[] arguments) throws IOException {
    if (arguments.length < 3) {
      System.err.println(
          "usage: Fuzz FIRST_SEED COUNT FOLDER [given|schedule|decompose|gate|optimize ...]");
      System.exit(2);
    }
    long first = Long.parseLong(arguments[0]);
    long end = first + Long.parseLong(arguments[1]);
    Set<Stage> stages = EnumSet.allOf(Stage.class);
    if (arguments.length > 3) {
      stages.retainAll(
          Arrays.stream(arguments)
              .skip(3)
              .map(name -> Stage.valueOf(name.toUpperCase(Locale.ROOT)))
              .toList());
    }
    var tally = new Tally();
    var seen = new HashMap<String, Integer>();
    Iterator<Trial> trials =
        LongStream.range(first, end)
            .boxed()
            .gather(Gatherers.mapConcurrent(THREADS, seed -> Trial.of(seed, stages)))
            .iterator();
    for (long seed = first; seed < end; seed++) {
      Trial trial = trials.next();
      tally.add(trial);
      for (String refusal : PRINTS_REFUSALS ? trial.refusals() : List.<String>of()) {
        System.out.println("seed " + seed + ": " + refusal);
      }
      for (Breach breach : trial.breaches()) {
        System.out.println("seed " + seed + ": " + breach);
        if (seen.merge(breach.label(), 1, Integer::sum) <= SAVED_OF_EACH_KIND) {
          Path folder = Path.of(arguments[2], breach.label() + "-" + seed);
          if (Trial.isTrainingStep(seed, stages)) {
            save(TrainingStep.subject(seed), breach, folder);
          } else {
            shrinkAndSave(Generator.program(seed), breach, folder);
          }
        }
      }
    }
    System.out.print(tally);
    System.exit(seen.isEmpty() ? 0 : 1);
  }

  private static void shrinkAndSave(Program program, Breach breach, Path folder)
      throws IOException {
    Function<Program, Optional<Breach>> again =
        other ->
            Trial.of(
                    other,
                    Set.of(
                        switch (breach.stage()) {
                          case DECOMPOSE_AND_SCHEDULE -> Stage.DECOMPOSE;
                          case UNROLL_PARTLY -> Stage.OPTIMIZE;
                          default -> breach.stage();
                        }))
                .breaches()
                .stream()
                .filter(one -> one.label().equals(breach.label()))
                .findFirst();
    // A smaller program has other mutants; but a mutant differs from its module in only a few
    // lines.
    Program small =
        breach.stage() == Stage.GATE
            ? program
            : Shrinker.shrink(program, smaller -> again.apply(smaller).isPresent());
    // A race may not show a second time.
    Optional<Breach> repeated = again.apply(small);
    Program failing = repeated.isPresent() ? small : program;
    Breach shown = repeated.orElse(breach);
    Files.createDirectories(folder);
    Files.writeString(folder.resolve("module.hlo"), ModuleWriter.text(failing));
    Files.writeString(folder.resolve("program.txt"), failing + "\n" + shown + "\n");
    if (shown.result().isPresent()) {
      Files.writeString(folder.resolve("result.hlo"), shown.result().get());
    }
    if (shown.stage() != Stage.GIVEN || shown.kind() != Breach.Kind.THROWS) {
      Subject.of(failing).saveSetting(folder);
    }
  }

  private static void save(Subject step, Breach breach, Path folder) throws IOException {
    Files.createDirectories(folder);
    Files.writeString(folder.resolve("module.hlo"), Dovetail.print(step.module()));
    Files.writeString(folder.resolve("result.hlo"), breach.result().orElse(""));
    step.saveSetting(folder);
  }
}
