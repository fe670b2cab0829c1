package dev.dovetail.fuzz;

import dev.dovetail.Dovetail;
import dev.dovetail.fuzz.Breach.Stage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.Locale;
import java.util.Set;

/**
 * Tries a range of seeds: {@code Fuzz FIRST COUNT FOLDER [STAGE...]}. It prints each breach and the
 * shares of the verdicts, and exits with 1 if there was a breach. The first few programs with each
 * kind of breach are shrunk and saved in the folder; {@code -Dsaved=N} says how many.
 */
public final class Fuzz {
  private static final int SAVED_OF_EACH_KIND = Integer.getInteger("saved", 3);

  private Fuzz() {}

  public static void main(String[] arguments) throws IOException {
    if (arguments.length < 3) {
      System.err.println("usage: Fuzz FIRST_SEED COUNT FOLDER [given|schedule|decompose ...]");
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
    for (long seed = first; seed < end; seed++) {
      Program program = Generator.program(seed);
      Trial trial = Trial.of(program, stages);
      tally.add(trial);
      for (Breach breach : trial.breaches()) {
        System.out.println("seed " + seed + ": " + breach.label() + ": " + breach.detail());
        if (seen.merge(breach.label(), 1, Integer::sum) <= SAVED_OF_EACH_KIND) {
          save(program, breach, Path.of(arguments[2], breach.label() + "-" + seed));
        }
      }
    }
    System.out.print(tally);
    System.exit(seen.isEmpty() ? 0 : 1);
  }

  private static void save(Program program, Breach breach, Path folder) throws IOException {
    Program small =
        Shrinker.shrink(
            program,
            smaller ->
                Trial.of(smaller, Set.of(breach.stage())).breaches().stream()
                    .anyMatch(other -> other.label().equals(breach.label())));
    Files.createDirectories(folder);
    Files.writeString(folder.resolve("module.hlo"), ModuleWriter.text(small));
    Files.writeString(
        folder.resolve("program.txt"),
        small + "\n" + Trial.of(small, Set.of(breach.stage())).breaches() + "\n");
    try {
      Subject subject = Subject.of(small);
      subject.save(folder);
      if (breach.stage() != Stage.GIVEN) {
        Dovetail.write(Trial.apply(breach.stage(), subject), folder.resolve("result.hlo"));
      }
    } catch (RuntimeException | AssertionError failure) {
      if (breach.kind() != Breach.Kind.THROWS) {
        throw failure;
      }
    }
  }
}
