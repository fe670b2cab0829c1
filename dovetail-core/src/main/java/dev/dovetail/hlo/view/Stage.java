package dev.dovetail.hlo.view;

import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.attribute.Keys;

/** How far XLA has come with a module. */
public final class Stage {
  private static final String NO_COPIES = "unoptimized";

  private Stage() {}

  /**
   * Whether a module's updates happen in place. XLA inserts the copies that make this safe before
   * it schedules, so an unscheduled module has none, nor has one that only Dovetail has scheduled.
   */
  public static boolean updatesInPlace(HloModule module) {
    return module.isScheduled() && HeaderNotes.get(module, NO_COPIES).isEmpty();
  }

  /** The module marked as scheduled, in a way that leaves {@link #updatesInPlace} as it is. */
  public static HloModule markScheduled(HloModule module) {
    return module.isScheduled()
        ? module
        : HeaderNotes.add(Keys.IS_SCHEDULED.set(module, true), NO_COPIES, "true");
  }
}
