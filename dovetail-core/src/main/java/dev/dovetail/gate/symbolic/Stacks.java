package dev.dovetail.gate.symbolic;

import java.util.Optional;

/**
 * Arrays that are written tile by tile, as a loop stacks what its iterations give.
 *
 * <pre>
 * update(update(first, a at 0), b at 2)  =  tiling(first, {0: a, 2: b})
 * </pre>
 *
 * <p>The tiles are the leaves of a binary tree of terms, so neither the order of the writes nor
 * those that were written over leave a trace, and a read or a write costs the tree's depth. Once
 * every tile has been written, the first value is gone as well.
 */
final class Stacks {
  private final Terms terms;
  private final int unwritten;
  private final int whollyWritten;
  private final int partlyWritten;

  /** Of a tile, or of the two halves of a range of tiles. */
  private enum Node {
    UNWRITTEN,
    WHOLLY_WRITTEN,
    PARTLY_WRITTEN
  }

  /** Some elements of an array. */
  record Part(int array, View view, long elementCount) {}

  Stacks(Terms terms) {
    this.terms = terms;
    unwritten = terms.of(Node.UNWRITTEN);
    whollyWritten = terms.operator(Node.WHOLLY_WRITTEN);
    partlyWritten = terms.operator(Node.PARTLY_WRITTEN);
  }

  /** An array none of whose elements is defined. */
  int blank() {
    return unwritten;
  }

  /** An array with the tile at a position replaced. */
  int write(int array, Tiling tiling, long position, int update) {
    if (tiling.tileCount() == 1) {
      return update;
    }
    boolean continues = tiling.equals(terms.meaningOf(array));
    int tiles =
        put(
            continues ? terms.operand(array, 1) : unwritten,
            tiling.tileCount(),
            tiling.tileAt(position),
            update);
    int beneath = continues ? terms.operand(array, 0) : array;
    return terms.of(tiling, isWhole(tiles) ? unwritten : beneath, tiles);
  }

  /** The same elements in the update that wrote them or, if none has, in the first value. */
  Optional<Part> source(int array, View region) {
    if (!(terms.meaningOf(array) instanceof Tiling tiling)) {
      return Optional.empty();
    }
    return tiling
        .withinTile(region)
        .map(within -> {
          int tile =
              find(terms.operand(array, 1), tiling.tileCount(), tiling.tileAt(region.first()));
          return tile == unwritten
              ? new Part(terms.operand(array, 0), region, tiling.elementCount())
              : new Part(terms.operand(tile, 0), within, tiling.tile().count());
        });
  }

  private int put(int node, long tileCount, long index, int update) {
    if (tileCount == 1) {
      return terms.apply(whollyWritten, update);
    }
    long half = tileCount / 2;
    int low = node == unwritten ? node : terms.operand(node, 0);
    int high = node == unwritten ? node : terms.operand(node, 1);
    if (index < half) {
      low = put(low, half, index, update);
    } else {
      high = put(high, tileCount - half, index - half, update);
    }
    return terms.apply(isWhole(low) && isWhole(high) ? whollyWritten : partlyWritten, low, high);
  }

  private int find(int node, long tileCount, long index) {
    if (tileCount == 1 || node == unwritten) {
      return node;
    }
    long half = tileCount / 2;
    return index < half
        ? find(terms.operand(node, 0), half, index)
        : find(terms.operand(node, 1), tileCount - half, index - half);
  }

  private boolean isWhole(int node) {
    return terms.operatorOf(node) == whollyWritten;
  }
}
