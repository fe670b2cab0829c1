package dev.dovetail.hlo.proto;

import dev.dovetail.diagnostic.InvalidInputException;
import dev.dovetail.diagnostic.Position;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.io.InputFile;

/** Reads XLA's {@code HloModuleProto} and {@code HloProto}, and writes the first. */
public final class HloProtos {
  private HloProtos() {}

  /** Whether a file of this name is a proto. */
  public static boolean isProtoName(String name) {
    return name.endsWith(".pb") || name.endsWith(".pb.gz");
  }

  /** Whether an input is a proto by its name, or by its first bytes, as one in a pipe may be. */
  public static boolean isProto(InputFile file) {
    return isProtoName(file.name()) || Envelope.opensAsProto(file.bytes());
  }

  /**
   * Reads a module, checking its ids and its schedule.
   *
   * @throws InvalidInputException if the file is cut short, damaged or something else
   */
  public static HloModule read(InputFile file) {
    return ModuleDecoder.decode(Envelope.open(file), Position.of(file.name()));
  }

  /**
   * A module as an {@code HloModuleProto}. Equal modules give equal bytes.
   *
   * @throws InvalidInputException if it holds something that a proto cannot, such as a constant
   *     whose value a dump left out
   */
  public static byte[] write(HloModule module) {
    return ModuleEncoder.encode(module);
  }
}
