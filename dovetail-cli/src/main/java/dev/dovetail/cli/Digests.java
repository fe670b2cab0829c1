package dev.dovetail.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.dovetail.hlo.Attribute;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.Shape;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.IdentityHashMap;

/** Short fingerprints, for telling whether two hosts hold the same thing. */
final class Digests {
  private static final int BYTES = 8;

  private Digests() {}

  /**
   * Of what runs, in its order and on its streams. It leaves out what may vary by host: ids, paths,
   * constants, and how kernels are tuned.
   */
  static String of(HloModule module) {
    var text = new StringBuilder();
    var shapes = new IdentityHashMap<Shape, String>();
    for (Computation computation : module.computations()) {
      text.append(computation.name()).append(' ').append(computation.rootId()).append('\n');
      for (Instruction each : computation.instructions()) {
        text.append(each.name())
            .append(' ')
            .append(shapes.computeIfAbsent(each.shape(), Shape::toString))
            .append(each.opcodeText())
            .append(each.operands());
        for (Attribute attribute : each.attributes()) {
          if (!variesByHost(each, attribute.name())) {
            text.append(attribute.name()).append(attribute.value().hashCode());
          }
        }
        text.append('\n');
      }
    }
    return of(text.toString().getBytes(UTF_8));
  }

  private static boolean variesByHost(Instruction instruction, String attribute) {
    return attribute.equals("metadata")
        || (attribute.equals("backend_config")
            && (instruction.opcode() == Opcode.FUSION
                || instruction.opcode() == Opcode.CUSTOM_CALL));
  }

  static String of(byte[] content) {
    try {
      return HexFormat.of()
          .formatHex(MessageDigest.getInstance("SHA-256").digest(content), 0, BYTES);
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("every Java has SHA-256", e);
    }
  }
}
