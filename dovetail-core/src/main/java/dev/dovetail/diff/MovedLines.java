package dev.dovetail.diff;

import dev.dovetail.result.ComputeUse;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Follows source lines from one version of a program to the next. An edit moves all the lines below
 * it, and another checkout has other paths, though those lines do the same work as before.
 */
final class MovedLines {
  private static final Pattern PLACE = Pattern.compile("(.*?([^/]*)):(\\d{1,9})", Pattern.DOTALL);

  private record Line(String path, String fileName, int number, ComputeUse.Part part) {
    static Stream<Line> of(ComputeUse.Part part) {
      Matcher place = PLACE.matcher(part.name());
      return place.matches()
          ? Stream.of(
              new Line(place.group(1), place.group(2), Integer.parseInt(place.group(3)), part))
          : Stream.empty();
    }

    /** The floor, unlike the time, does not depend on what runs beside a line. */
    List<Object> work(Set<String> keptFiles) {
      return List.of(
          keptFiles.contains(fileName) ? fileName : "",
          part.executions(),
          (float) part.floorMicros());
    }
  }

  private final Map<String, String> later = new HashMap<>();

  MovedLines(List<ComputeUse.Part> before, List<ComputeUse.Part> after) {
    // A file that only one side has may have been renamed.
    Set<String> keptFiles = new HashSet<>(fileNames(before));
    keptFiles.retainAll(fileNames(after));
    Map<List<Object>, List<Line>> afterByWork = byWork(after, keptFiles);
    var anchors = new HashMap<String, TreeMap<Integer, Line>>();
    byWork(before, keptFiles)
        .forEach((work, lines) -> {
          List<Line> same = afterByWork.getOrDefault(work, List.of());
          for (int index = 0; same.size() == lines.size() && index < lines.size(); index++) {
            Line line = lines.get(index);
            if (line.part.floorMicros() > 0) {
              anchors
                  .computeIfAbsent(line.path, _ -> new TreeMap<>())
                  .put(line.number, same.get(index));
              later.put(line.part.name(), same.get(index).part.name());
            }
          }
        });
    Set<String> free =
        after.stream().map(ComputeUse.Part::name).collect(Collectors.toCollection(HashSet::new));
    later.values().forEach(free::remove);
    // A line whose work has changed has moved as far as the nearest that has not, above or below
    // it.
    before.stream()
        .flatMap(Line::of)
        .filter(line -> !later.containsKey(line.part.name()))
        .forEach(line -> {
          TreeMap<Integer, Line> known = anchors.getOrDefault(line.path, new TreeMap<>());
          Stream.concat(
                  Stream.ofNullable(known.floorEntry(line.number)),
                  Stream.ofNullable(known.ceilingEntry(line.number)))
              .map(anchor ->
                  anchor.getValue().path
                      + ":"
                      + (line.number + anchor.getValue().number - anchor.getKey()))
              .filter(free::contains)
              .findFirst()
              .ifPresent(name -> {
                free.remove(name);
                later.put(line.part.name(), name);
              });
        });
    // A line that is gone must not be taken for the one that has moved into its place.
    Set<String> taken = Set.copyOf(later.values());
    before.stream()
        .map(ComputeUse.Part::name)
        .filter(taken::contains)
        .forEach(name -> later.putIfAbsent(name, name + " (before)"));
  }

  /** What a source of the first version is called in the second. */
  String later(String source) {
    return later.getOrDefault(source, source);
  }

  private static Set<String> fileNames(List<ComputeUse.Part> parts) {
    return parts.stream().flatMap(Line::of).map(Line::fileName).collect(Collectors.toSet());
  }

  private static Map<List<Object>, List<Line>> byWork(
      List<ComputeUse.Part> parts, Set<String> keptFiles) {
    return parts.stream()
        .flatMap(Line::of)
        .sorted(Comparator.comparing(Line::path).thenComparingInt(Line::number))
        .collect(Collectors.groupingBy(line -> line.work(keptFiles)));
  }
}
