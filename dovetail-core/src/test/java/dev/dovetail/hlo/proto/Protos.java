package dev.dovetail.hlo.proto;

import com.google.protobuf.InvalidProtocolBufferException;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.proto.schema.ComputationProto;
import dev.dovetail.hlo.proto.schema.InstructionProto;
import dev.dovetail.hlo.proto.schema.ModuleProto;
import dev.dovetail.io.InputFile;
import dev.dovetail.io.SourceText;
import dev.dovetail.load.ModuleReader;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;

/** Protos that XLA made, and ways to look into protos and to change them. */
final class Protos {
  static final Path FOLDER = Path.of("src/test/resources/protos");

  private Protos() {}

  static byte[] bytes(String name) {
    return InputFile.read(FOLDER.resolve(name)).bytes();
  }

  static ModuleProto parse(byte[] bytes) {
    try {
      return ModuleProto.parseFrom(bytes);
    } catch (InvalidProtocolBufferException e) {
      throw new AssertionError(e);
    }
  }

  /** XLA's proto of loop.hlo. */
  static ModuleProto loop() {
    return parse(bytes("current.pb"));
  }

  static HloModule read(byte[] bytes) {
    return ModuleReader.read(InputFile.of("m.pb", bytes), false);
  }

  static HloModule read(ModuleProto message) {
    return read(message.toByteArray());
  }

  static ModuleProto written(HloModule module) {
    return parse(HloProtos.write(module));
  }

  static HloModule unverified(String text) {
    return ModuleReader.read(SourceText.of("m.hlo", text), false);
  }

  static ComputationProto computation(ModuleProto module, String name) {
    return module.getComputationsList().stream()
        .filter(each -> each.getName().equals(name))
        .findFirst()
        .orElseThrow();
  }

  static InstructionProto instruction(ModuleProto module, String name) {
    return module.getComputationsList().stream()
        .flatMap(each -> each.getInstructionsList().stream())
        .filter(each -> each.getName().equals(name))
        .findFirst()
        .orElseThrow();
  }

  static ModuleProto changing(
      ModuleProto module, String name, Consumer<InstructionProto.Builder> change) {
    ModuleProto.Builder changed = module.toBuilder();
    changed.getComputationsBuilderList().stream()
        .flatMap(each -> each.getInstructionsBuilderList().stream())
        .filter(each -> each.getName().equals(name))
        .forEach(change);
    return changed.build();
  }

  /** A module with each instruction of that name replaced by some others. */
  static HloModule replacing(
      HloModule module, String name, Function<Instruction, List<Instruction>> change) {
    return module.withComputations(
        module.computations().stream()
            .map(computation ->
                computation.withInstructions(
                    computation.instructions().stream()
                        .flatMap(each ->
                            each.name().equals(name)
                                ? change.apply(each).stream()
                                : Stream.of(each))
                        .toList()))
            .toList());
  }
}
