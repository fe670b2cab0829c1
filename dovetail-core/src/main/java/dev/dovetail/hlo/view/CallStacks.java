package dev.dovetail.hlo.view;

import dev.dovetail.hlo.Attribute;
import dev.dovetail.hlo.HloModule;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Picks from each of a module's call stacks the innermost frame that is the user's own. */
final class CallStacks {
  private static final String FRAMEWORKS =
      "jax|jaxlib|dovetail_jax|flax|optax|haiku|equinox|chex|jaxtyping|transformer_engine|absl|einops";

  /** A framework, whether it is installed, checked out, or named from the root of its package. */
  private static final Pattern FRAMEWORK =
      Pattern.compile(
          "(^|-packages/)("
              + FRAMEWORKS
              + ")/|/("
              + FRAMEWORKS
              + ")/(\\3|_src)/|/dovetail_jax/|^<frozen |/lib/python[\\d.]+t?/(?!\\w+-packages/)");

  private static final Pattern INSTALLED = Pattern.compile("(^|/)(site|dist)-packages/");

  /** From the most likely to be the user's to the least. */
  private enum Owner {
    USER,
    PACKAGE,
    FRAMEWORK
  }

  private record Line(String text, Owner owner) {}

  private final Map<String, Attribute> rows = new HashMap<>();
  private final Map<String, Owner> ownerByFile = new HashMap<>();
  private final Map<String, Line> lineByFrame = new HashMap<>();

  CallStacks(HloModule module) {
    module
        .debugTables()
        .forEach(table -> table.rows().forEach(row -> rows.put(table.name() + row.name(), row)));
    List<Attribute> frames =
        module.debugTables().stream()
            .filter(table -> table.name().equals("StackFrames"))
            .flatMap(table -> table.rows().stream())
            .toList();
    Set<String> callers = choose(frames, false);
    // Where the whole model is an installed package, the user's script only launches it.
    if (innermost(frames, callers).filter(line -> line.owner == Owner.USER).distinct().count()
        == 1) {
      choose(frames, true);
    }
  }

  /** {@code file:line}; empty if there is no such frame. */
  String line(String frameId) {
    Line line = lineByFrame.get(frameId);
    return line == null ? "" : line.text;
  }

  /** The line that calls a frame's function, if all that the module has of that is one line. */
  Optional<String> lineBeyondHelper(String frameId) {
    Optional<Map<String, String>> frame = row("StackFrames", frameId).map(Attribute::asFields);
    return frame
        .flatMap(fields -> row("FileLocations", fields.get("file_location_id")))
        .map(Attribute::asFields)
        .filter(place ->
            rows.entrySet().stream()
                .filter(row -> row.getKey().startsWith("FileLocations"))
                .map(row -> row.getValue().asFields())
                .noneMatch(other ->
                    agree(place, other, "file_name_id")
                        && agree(place, other, "function_name_id")
                        && !agree(place, other, "line")))
        .flatMap(_ -> frame.map(CallStacks::callerOf).map(lineByFrame::get))
        .filter(line -> line.owner == Owner.USER)
        .map(Line::text);
  }

  private static boolean agree(Map<String, String> one, Map<String, String> other, String field) {
    return Objects.equals(one.get(field), other.get(field));
  }

  /** Gives each frame its line, and returns those that call another. A caller is listed first. */
  private Set<String> choose(List<Attribute> frames, boolean packagesAreOwn) {
    var callers = new HashSet<String>();
    lineByFrame.clear();
    for (Attribute frame : frames) {
      Map<String, String> fields = frame.asFields();
      String caller = callerOf(fields);
      callers.add(caller);
      Stream.concat(
              own(fields.get("file_location_id"), packagesAreOwn).stream(),
              Stream.ofNullable(lineByFrame.get(caller)))
          .min(Comparator.comparing(Line::owner))
          .ifPresent(line -> lineByFrame.put(frame.name(), line));
    }
    return callers;
  }

  private Stream<Line> innermost(List<Attribute> frames, Set<String> callers) {
    return frames.stream()
        .filter(frame -> !callers.contains(frame.name()))
        .flatMap(frame -> Stream.ofNullable(lineByFrame.get(frame.name())));
  }

  /** XLA prints a frame's parent one too high, so the outermost names a frame 0. */
  private static String callerOf(Map<String, String> fields) {
    String printed = fields.getOrDefault("parent_frame_id", "");
    return printed.matches("\\d{1,9}") ? String.valueOf(Integer.parseInt(printed) - 1) : "";
  }

  private Optional<Line> own(@Nullable String locationId, boolean packagesAreOwn) {
    return row("FileLocations", locationId)
        .map(Attribute::asFields)
        .flatMap(place ->
            row("FileNames", place.get("file_name_id"))
                .map(Attribute::asString)
                .map(file -> {
                  Owner owner = ownerByFile.computeIfAbsent(file, CallStacks::ownerOf);
                  return new Line(
                      file + ":" + place.getOrDefault("line", "0"),
                      packagesAreOwn && owner == Owner.PACKAGE ? Owner.USER : owner);
                }));
  }

  private static Owner ownerOf(String file) {
    if (FRAMEWORK.matcher(file).find()) {
      return Owner.FRAMEWORK;
    }
    return INSTALLED.matcher(file).find() ? Owner.PACKAGE : Owner.USER;
  }

  private Optional<Attribute> row(String table, @Nullable String id) {
    return Optional.ofNullable(rows.get(table + id));
  }
}
