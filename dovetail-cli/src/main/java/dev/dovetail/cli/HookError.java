package dev.dovetail.cli;

import static dev.dovetail.io.JsonWriter.object;

import java.util.Locale;
import java.util.Map;

/** Why the hook gets no answer. Python goes by these codes, and only shows the message. */
enum HookError {
  BAD_INPUT,
  UNKNOWN_GPU,
  NO_ORDER_FITS,
  OUT_OF_MEMORY,
  INTERNAL;

  Map<String, Object> reply(String message) {
    return object("error", object("code", name().toLowerCase(Locale.ROOT), "message", message));
  }
}
