package dev.dovetail.fuzz;

import dev.dovetail.Dovetail;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;

/** Writes one program with its costs, inputs and options: {@code Save SEED FOLDER [optimize]}. */
public final class Save {
  private Save() {}

  public static void main(String[] arguments) throws IOException {
    long seed = Long.parseLong(arguments[0]);
    Subject subject =
        arguments.length > 2 && Trial.isTrainingStep(seed, Set.of(Breach.Stage.OPTIMIZE))
            ? TrainingStep.subject(seed)
            : Subject.of(Generator.program(seed));
    Path folder = Files.createDirectories(Path.of(arguments[1]));
    Files.writeString(folder.resolve("module.hlo"), Dovetail.print(subject.module()));
    subject.saveSetting(folder);
  }
}
