package dev.dovetail.load;

import dev.dovetail.collective.verify.CollectiveShapes;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.proto.HloProtos;
import dev.dovetail.hlo.text.HloParser;
import dev.dovetail.hlo.verify.Verifier;
import dev.dovetail.io.InputFile;
import dev.dovetail.io.SourceText;
import dev.dovetail.plan.JobSize;

/** Reads and verifies a module, from a proto or from text, whose offending line a fault quotes. */
public final class ModuleReader {
  private ModuleReader() {}

  public static HloModule read(InputFile file, boolean verify) {
    if (!HloProtos.isProto(file)) {
      return read(SourceText.of(file), verify);
    }
    HloModule module = HloProtos.read(file);
    if (verify) {
      verify(module);
    }
    return module;
  }

  public static HloModule read(SourceText source, boolean verify) {
    return source.quotingFaults(() -> {
      HloModule module = HloParser.parse(source);
      if (verify) {
        verify(module);
      }
      return module;
    });
  }

  /** Checks the module's structure, and its groups as far as its header says what the job is. */
  public static void verify(HloModule module) {
    Verifier.verify(module);
    JobSize.verify(module);
    CollectiveShapes.verify(module);
  }
}
