package dev.dovetail.gate.symbolic;

import java.util.Optional;

/**
 * An array cut into equal parts that do not overlap and leave nothing out, such as its rows, or its
 * columns.
 *
 * @param tile the first part; the others are the same walk from other positions
 * @param elementCount the size of the whole array
 */
record Tiling(View tile, long elementCount) {
  /** The tiling of an array that has a region among its tiles, if there is one. */
  static Optional<Tiling> with(View region, long elementCount) {
    // Each axis must be a digit of the position, in a mixed radix.
    long room = elementCount;
    for (View.Axis axis : region.axes()) {
      if (axis.stride() <= 0 || room % (axis.count() * axis.stride()) != 0) {
        return Optional.empty();
      }
      room = axis.stride();
    }
    var tiling = new Tiling(region.from(0), elementCount);
    return tiling.startOfTileAt(region.first()) == region.first()
        ? Optional.of(tiling)
        : Optional.empty();
  }

  long tileCount() {
    return elementCount / tile.count();
  }

  /** The number of the tile that holds a position: its digits, but for those of the tile's axes. */
  long tileAt(long position) {
    long number = position;
    for (View.Axis axis : tile.axes()) {
      long span = axis.count() * axis.stride();
      number = number / span * axis.stride() + number % axis.stride();
    }
    return number;
  }

  /** A region as a view of the one tile that holds all of it, if that is plain to see. */
  Optional<View> withinTile(View region) {
    long start = startOfTileAt(region.first());
    if (region.equals(tile.from(start))) {
      return Optional.of(View.run(0, tile.count()));
    }
    return tile.isRun() && region.last() < start + tile.count()
        ? Optional.of(region.from(region.first() - start))
        : Optional.empty();
  }

  private long startOfTileAt(long position) {
    long start = position;
    for (View.Axis axis : tile.axes()) {
      start -= position / axis.stride() % axis.count() * axis.stride();
    }
    return start;
  }
}
