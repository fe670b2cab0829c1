package dev.dovetail.hlo.view;

import dev.dovetail.diagnostic.InvalidInputException;
import dev.dovetail.hlo.Attribute;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.io.Json;
import java.util.OptionalLong;
import java.util.regex.Pattern;

/** The GPU back end's per-instruction settings. One that is not JSON reads as empty. */
public final class BackendConfig {
  private static final String ATTRIBUTE = "backend_config";
  // Protobuf's JSON has two spellings of each field.
  private static final Pattern DOMAIN =
      Pattern.compile("communication(?:_d|D)omain\\\\?\"\\s*:\\s*\\\\?\"?(\\w+)");
  private static final Pattern SYNC = trueField("is(?:_s|S)ync");
  private static final Pattern EARLIEST = trueField("force_earliest_schedule");

  private BackendConfig() {}

  public static Json of(Instruction instruction) {
    String text = instruction.attribute(ATTRIBUTE).map(Attribute::asString).orElse("");
    try {
      return text.startsWith("{") ? Json.parse(ATTRIBUTE, text) : Json.ABSENT;
    } catch (InvalidInputException notJson) {
      return Json.ABSENT;
    }
  }

  /** Whether XLA has marked a start to run on the compute stream. */
  public static boolean isSync(Instruction start) {
    return matches(start, SYNC);
  }

  /** The fabric whose streams a collective asks for; empty if it asks for none. */
  public static String communicationDomain(Instruction start) {
    String domain =
        DOMAIN
            .matcher(start.attribute(ATTRIBUTE).map(Attribute::value).orElse(""))
            .results()
            .findFirst()
            .map(found -> found.group(1))
            .orElse("");
    return domain.endsWith("UNSPECIFIED") || domain.equals("0") ? "" : domain;
  }

  /** Whether a fusion is a small collective that XLA compiles with Triton, in NCCL's place. */
  public static boolean isCollectiveKernel(Instruction instruction) {
    return instruction.opcode() == Opcode.FUSION
        && of(instruction)
            .get("fusion_backend_config")
            .get("kind")
            .text()
            .equals("__triton_collective");
  }

  public static boolean forcesEarliest(Instruction instruction) {
    return matches(instruction, EARLIEST);
  }

  /** The instruction with its sync mark cleared, and every other byte as it was. */
  public static Instruction withoutSync(Instruction instruction) {
    return isSync(instruction)
        ? instruction.withAttribute(
            ATTRIBUTE,
            SYNC.matcher(instruction.requiredAttribute(ATTRIBUTE).value()).replaceAll("$1false"))
        : instruction;
  }

  /** A loop's trip count, where XLA has worked it out. */
  public static OptionalLong knownTripCount(Instruction loop) {
    Json count = of(loop).get("known_trip_count");
    // Protobuf leaves out a field that is zero.
    return count.isPresent()
        ? OptionalLong.of(Math.max(0, (long) count.get("n").number().orElse(0)))
        : OptionalLong.empty();
  }

  // Flags are asked of every instruction, so they are matched in the text and not parsed.
  private static Pattern trueField(String name) {
    return Pattern.compile("(" + name + "\\\\?\"\\s*:\\s*)true");
  }

  private static boolean matches(Instruction instruction, Pattern field) {
    String text = instruction.attribute(ATTRIBUTE).map(Attribute::value).orElse("");
    return text.contains("true") && field.matcher(text).find();
  }
}
