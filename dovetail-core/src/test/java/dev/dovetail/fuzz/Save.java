package dev.dovetail.fuzz;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Writes one program with its costs, inputs and options: {@code Save SEED FOLDER}. */
public final class Save {
  private Save() {}

  public static void main(String[] arguments) throws IOException {
    Program program = Generator.program(Long.parseLong(arguments[0]));
    Path folder = Files.createDirectories(Path.of(arguments[1]));
    Files.writeString(folder.resolve("module.hlo"), ModuleWriter.text(program));
    Subject.of(program).saveSetting(folder);
  }
}
