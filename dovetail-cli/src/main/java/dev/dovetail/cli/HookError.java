package dev.dovetail.cli;

import java.util.Locale;

/** Why the hook gets no answer. Python goes by these codes, and only shows the message. */
enum HookError {
  BAD_INPUT,
  UNKNOWN_GPU,
  NO_ORDER_FITS,
  OUT_OF_MEMORY,
  INTERNAL;

  Session.Reply reply(String message) {
    return new HookMessages.Failed(
        new HookMessages.Fault(name().toLowerCase(Locale.ROOT), message));
  }
}
