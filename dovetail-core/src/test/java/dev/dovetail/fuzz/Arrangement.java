package dev.dovetail.fuzz;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/**
 * The shapes and groups of one {@link TrainingStep}. Its arrays are matrices, which are sharded
 * along their long dimension, and stacks of them with a row for each layer.
 *
 * @param isTransposed whether the long dimension is the second, and still the major one
 */
record Arrangement(int devices, int layers, String type, String narrowType, boolean isTransposed) {
  static final int LONG = 16;
  static final int SHORT = 2;

  static Arrangement of(Dice dice) {
    boolean isWhole = dice.oneIn(5);
    return new Arrangement(
        dice.among(List.of(2, 2, 4, 4, 16)),
        dice.among(List.of(2, 2, 2, 2, 2, 3, 3, 4)),
        isWhole ? "s32" : "f32",
        isWhole ? "s16" : "bf16",
        dice.oneIn(4));
  }

  /** A host has eight devices: these are all, neighbours, and those that cross the network. */
  List<List<Integer>> groups(Dice dice) {
    int size =
        dice.among(devices == 16 ? List.of(2, 2, 2, 8, 8, 8, 16) : List.of(2, devices, devices));
    boolean isStrided = (size == 2) != dice.oneIn(5);
    var groups = new ArrayList<List<Integer>>();
    for (int index = 0; index < devices / size; index++) {
      int group = index;
      groups.add(
          IntStream.range(0, size)
              .mapToObj(rank -> isStrided ? rank * (devices / size) + group : group * size + rank)
              .toList());
    }
    return groups;
  }

  int longDimension() {
    return isTransposed ? 1 : 0;
  }

  String scalar() {
    return type + "[]";
  }

  String matrix() {
    return matrix(type, LONG);
  }

  String matrix(String elements, int length) {
    return elements + "[" + sizes(length) + (isTransposed ? "]{0,1}" : "]{1,0}");
  }

  String stack(int length) {
    return stack(type, layers, length);
  }

  String stack(String elements, int rows, int length) {
    return elements + "[" + rows + "," + sizes(length) + (isTransposed ? "]{1,2,0}" : "]{2,1,0}");
  }

  String sizes(int length) {
    return isTransposed ? SHORT + "," + length : length + "," + SHORT;
  }
}
