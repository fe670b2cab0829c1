package dev.dovetail.cli;

import dev.dovetail.hlo.HloModule;
import dev.dovetail.io.InputFile;
import dev.dovetail.load.DumpFolder;
import dev.dovetail.load.ModuleReader;
import dev.dovetail.util.Units;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/**
 * A MODULE argument, read.
 *
 * @param folder the dump folder that it came from, if any
 */
record ModuleInput(HloModule module, Optional<DumpFolder> folder) {
  static final String DESCRIPTION =
      "HLO text, plain or gzipped; - for standard input; or an --xla_dump_to folder.";

  static boolean isStandardInput(Path argument) {
    return argument.toString().equals("-");
  }

  static ModuleInput read(Path argument, boolean verify, Console console) {
    if (Files.isDirectory(argument)) {
      DumpFolder folder = DumpFolder.open(argument, verify);
      console.notes(
          List.of(
              "Using "
                  + folder.file()
                  + (folder.candidates() > 1
                      ? ", which communicates most of the folder's "
                          + folder.candidates()
                          + " optimized modules."
                      : ".")));
      folder
          .xlaPeakBytes()
          .ifPresent(bytes ->
              console.notes(
                  List.of("XLA's own report gives it " + Units.bytes(bytes) + " of memory.")));
      return new ModuleInput(folder.module(), Optional.of(folder));
    }
    InputFile file =
        isStandardInput(argument)
            ? InputFile.read("<stdin>", console.in())
            : InputFile.read(argument);
    return new ModuleInput(ModuleReader.read(file, verify), Optional.empty());
  }
}
