package dev.dovetail.diff;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import dev.dovetail.util.UnionFind;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Finds the collectives that do the same job in two modules.
 *
 * <p>It matches arrays, not instructions, so that a combined collective meets those that it was
 * made from. Each rule takes the arrays that stricter rules left, and joins all that look alike to
 * it, provided that both modules have some. Joining whole classes rather than pairs keeps the
 * result independent of order, and lets a loop's one collective meet the many of the unrolled loop.
 */
final class Matcher {
  private static final List<Rule> RULES =
      List.of(
          // The same, however often unrolled.
          Rule.balanced(Piece::devices, Piece::array, Piece::source),
          // Edits have moved the line, or combining has kept only one line of several.
          Rule.balanced(Piece::devices, Piece::array),
          // The same line, with another size or count.
          Rule.where(Piece::hasSource, Piece::devices, Piece::source),
          // Another element type or count.
          Rule.where(_ -> true, Piece::devices, Piece::elements),
          // The same line, on other devices.
          Rule.where(Piece::hasSource, Piece::source),
          // Both line and size have changed. With no metadata at all, the devices must do.
          Rule.where(
              piece -> !piece.opName().isEmpty() || !piece.hasSource(),
              Piece::devices,
              Piece::opName),
          // The same array, on other devices.
          Rule.where(_ -> true, Piece::elements),
          // With no source on a cluster of another size, only the group's size is left.
          Rule.where(piece -> !piece.hasSource(), Piece::groupSize));

  private Matcher() {}

  /** Collectives that belong together. One of the lists may be empty. */
  record Match(List<Counterpart> before, List<Counterpart> after) {}

  /** Every collective is in exactly one match. */
  static List<Match> match(List<Counterpart> before, List<Counterpart> after) {
    List<Counterpart> all = Stream.concat(before.stream(), after.stream()).toList();
    var unmatched = new ArrayList<Piece>();
    for (int index = 0; index < all.size(); index++) {
      for (Counterpart.Array array : all.get(index).arrays()) {
        unmatched.add(new Piece(index, index < before.size(), all.get(index), array));
      }
    }

    var together = new UnionFind(all.size());
    var matched = new HashSet<Integer>();
    for (Rule rule : RULES) {
      var taken = new HashSet<List<Object>>();
      for (List<Piece> alike : classes(unmatched.stream().filter(rule.applies()), rule::key)) {
        if (rule.joins(alike)) {
          taken.add(rule.key(alike.getFirst()));
          alike.forEach(piece -> together.union(alike.getFirst().index(), piece.index()));
          alike.forEach(piece -> matched.add(piece.index()));
        }
      }
      unmatched.removeIf(piece -> rule.applies().test(piece) && taken.contains(rule.key(piece)));
    }

    // What one line has gained or lost is one change, however often it is unrolled.
    Stream<Piece> alone = unmatched.stream().filter(piece -> !matched.contains(piece.index()));
    for (List<Piece> alike :
        classes(
            alone,
            piece -> List.of(piece.opcode(), piece.devices(), piece.source(), piece.isBefore()))) {
      alike.forEach(piece -> together.union(alike.getFirst().index(), piece.index()));
    }

    return classes(IntStream.range(0, all.size()).boxed(), together::find).stream()
        .map(members ->
            new Match(
                members.stream().filter(index -> index < before.size()).map(all::get).toList(),
                members.stream().filter(index -> index >= before.size()).map(all::get).toList()))
        .toList();
  }

  private static <T> Collection<List<T>> classes(Stream<T> items, Function<T, Object> key) {
    return items.collect(groupingBy(key, LinkedHashMap::new, toList())).values();
  }

  /** One array of the collective with that index. */
  private record Piece(
      int index, boolean isBefore, Counterpart collective, Counterpart.Array array) {
    String opcode() {
      return collective.time().opcode();
    }

    Counterpart.Devices devices() {
      return collective.devices();
    }

    int groupSize() {
      return collective.time().groupSize();
    }

    String source() {
      return collective.time().source();
    }

    boolean hasSource() {
      return !source().isEmpty();
    }

    String opName() {
      return collective.opName();
    }

    long elements() {
      return array.elements();
    }
  }

  private interface Trait extends Function<Piece, Object> {}

  /** Arrays look alike if they share their opcode and these traits. */
  private record Rule(Predicate<Piece> applies, boolean needsBalance, List<Trait> traits) {
    /** Joins only if the arrays move equally often in both modules. */
    static Rule balanced(Trait... traits) {
      return new Rule(_ -> true, true, List.of(traits));
    }

    static Rule where(Predicate<Piece> applies, Trait... traits) {
      return new Rule(applies, false, List.of(traits));
    }

    List<Object> key(Piece piece) {
      var key = new ArrayList<Object>(List.of(piece.opcode()));
      traits.forEach(trait -> key.add(trait.apply(piece)));
      return key;
    }

    boolean joins(List<Piece> alike) {
      double before = executions(alike, true);
      double after = executions(alike, false);
      return before > 0 && after > 0 && (!needsBalance || before == after);
    }

    private static double executions(List<Piece> pieces, boolean before) {
      return pieces.stream()
          .filter(piece -> piece.isBefore() == before)
          .mapToDouble(piece -> piece.collective().time().executions())
          .sum();
    }
  }
}
