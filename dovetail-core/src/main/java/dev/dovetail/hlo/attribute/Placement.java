package dev.dovetail.hlo.attribute;

import dev.dovetail.hlo.Attribute;
import dev.dovetail.hlo.Instruction;
import java.util.Arrays;

/** Where an instruction asks to stand among the places that its edges allow. */
public enum Placement {
  ANYWHERE("SCHEDULE_NONE"),
  EARLIEST("SCHEDULE_EARLIEST"),
  LATEST("SCHEDULE_LATEST");

  private final String text;

  Placement(String text) {
    this.text = text;
  }

  /** What a custom call's {@code schedule} or any instruction's backend config asks for. */
  public static Placement of(Instruction instruction) {
    return BackendConfig.forcesEarliest(instruction) ? EARLIEST : Keys.SCHEDULE.of(instruction);
  }

  static Placement read(Attribute schedule) {
    return Arrays.stream(values())
        .filter(known -> known.text.equals(schedule.value()))
        .findFirst()
        .orElse(ANYWHERE);
  }

  String text() {
    return text;
  }
}
