package dev.dovetail.hlo.proto;

import com.google.protobuf.CodedInputStream;
import com.google.protobuf.UnsafeByteOperations;
import com.google.protobuf.WireFormat;
import dev.dovetail.diagnostic.InvalidInputException;
import dev.dovetail.diagnostic.Position;
import dev.dovetail.hlo.proto.schema.DumpProto;
import dev.dovetail.hlo.proto.schema.ModuleProto;
import dev.dovetail.io.InputFile;
import java.io.IOException;
import java.util.HashSet;
import java.util.Set;
import java.util.stream.IntStream;

/** Finds the module in a file, or says what the file is instead. */
final class Envelope {
  /** Field 1 with a length, which both messages begin with. In text it is a line break. */
  private static final int FIRST_TAG = 0x0a;

  private static final int SNIFFED_BYTES = 4096;

  private final InputFile file;

  private Envelope(InputFile file) {
    this.file = file;
  }

  static boolean opensAsProto(byte[] bytes) {
    return bytes.length > 1 && bytes[0] == FIRST_TAG && bytes[1] != 0 && !isText(bytes);
  }

  static ModuleProto open(InputFile file) {
    return new Envelope(file).module();
  }

  private static boolean isText(byte[] bytes) {
    return IntStream.range(0, Math.min(bytes.length, SNIFFED_BYTES))
        .noneMatch(i -> bytes[i] >= 0 && bytes[i] < ' ' && !Character.isWhitespace(bytes[i]));
  }

  private ModuleProto module() {
    byte[] bytes = file.bytes();
    if (bytes.length == 0) {
      throw fault("the file is empty");
    }
    if (bytes[0] != FIRST_TAG) {
      throw isText(bytes) ? text() : foreign();
    }
    try {
      // Only a bare module has a field 2.
      boolean isBare = fieldNumbers().contains(ModuleProto.ENTRY_NAME_FIELD_NUMBER);
      return isBare
          ? whole(ModuleProto.parseFrom(stream()))
          : withComputations(DumpProto.parseFrom(stream()).getModule());
    } catch (IOException e) {
      throw isText(bytes) && bytes.length > Byte.MAX_VALUE
          ? text()
          : fault(
              "its fields do not parse: the file is truncated, damaged, or another kind of proto,"
                  + " such as a profile");
    }
  }

  /** Constants and configs stay where they are in the file's bytes, which nobody changes. */
  private CodedInputStream stream() {
    CodedInputStream stream = UnsafeByteOperations.unsafeWrap(file.bytes()).newCodedInput();
    stream.enableAliasing(true);
    return stream;
  }

  private Set<Integer> fieldNumbers() throws IOException {
    var numbers = new HashSet<Integer>();
    CodedInputStream stream = stream();
    for (int tag = stream.readTag(); tag != 0 && stream.skipField(tag); tag = stream.readTag()) {
      numbers.add(WireFormat.getTagFieldNumber(tag));
    }
    return numbers;
  }

  private ModuleProto withComputations(ModuleProto module) {
    if (module.getComputationsCount() == 0) {
      throw fault(
          "it holds no computation: the file is truncated, or another kind of proto, such as a"
              + " profile");
    }
    return module;
  }

  /**
   * A message cut between two fields still parses, and might lack its schedule or its donations.
   * But XLA writes fields in order, and ends with some that it writes even when they are empty.
   * Versions that had none of those numbered their instructions through the module.
   */
  private ModuleProto whole(ModuleProto module) {
    boolean isOld =
        withComputations(module).getComputationsList().stream()
            .anyMatch(each -> Ids.isFlat(each.getId(), each.getRootId()));
    if (!module.hasSignature() || !(isOld || module.hasFrontend())) {
      throw fault("it ends before the fields that XLA always writes last: the file is truncated");
    }
    return module;
  }

  private InvalidInputException text() {
    return fault("the file is text; only a binary proto may be named .pb");
  }

  private InvalidInputException foreign() {
    return fault("the file is some other binary data");
  }

  private InvalidInputException fault(String cause) {
    return new InvalidInputException(
        Position.of(file.name()), "expected an HloModuleProto or an HloProto, but " + cause);
  }
}
