package dev.dovetail.cli;

import dev.dovetail.diagnostic.InvalidInputException;
import dev.dovetail.diagnostic.Position;
import dev.dovetail.util.PlainText;
import java.io.InputStream;
import java.io.PrintWriter;
import java.util.List;

/** The standard streams. Results go to one; notes and errors to the other. */
record Console(InputStream in, PrintWriter out, PrintWriter err, Terminal terminal) {
  private static final String ERASE_LINE = "\r\033[K";
  private static final String STOP_WRAPPING = "\033[?7l";
  private static final String RESUME_WRAPPING = "\033[?7h";

  void warn(String message) {
    String plain = PlainText.of(message);
    String shown = terminal.coloursErrors() ? Colours.message(plain) : plain;
    err.println((terminal.showsProgress() ? ERASE_LINE : "") + shown);
    err.flush();
  }

  /** Replaces the last line of a terminal; a line that wrapped could not be replaced again. */
  void status(String line) {
    if (terminal.showsProgress()) {
      err.print(ERASE_LINE + (line.isEmpty() ? "" : STOP_WRAPPING + line + RESUME_WRAPPING));
      err.flush();
    }
  }

  void notes(List<String> notes) {
    notes.forEach(note -> warn("note: " + note));
  }

  /** Succeeds only if the result has really been written. */
  int finish(int exitCode) {
    if (out.checkError()) {
      throw new InvalidInputException(
          Position.of("standard output"),
          "cannot write it: the pipe is closed or the disk is full");
    }
    return exitCode;
  }

  int finish(String result, int exitCode) {
    out.print(terminal.coloursOutput() ? Colours.report(result) : result);
    return finish(exitCode);
  }
}
