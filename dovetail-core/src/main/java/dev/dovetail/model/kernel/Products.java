package dev.dovetail.model.kernel;

import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.Attribute;
import dev.dovetail.hlo.ElementType;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Shape;
import dev.dovetail.hlo.view.BackendConfig;
import dev.dovetail.io.Json;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Finds the matrix product in a dot, a convolution or a library's call. */
final class Products {
  /** An algorithm names the type that it multiplies, and how many products make up one. */
  private static final Pattern ALGORITHM = Pattern.compile("dot_(\\w+?)_\\w+?(?:_x(\\d))?");

  private static final Pattern TRANSFORMER_ENGINE =
      Pattern.compile("te_(grouped_)?gemm(?:_v\\d+)?_ffi");

  private static final int REAL_PRODUCTS_IN_A_COMPLEX_ONE = 4;

  private final Instruction instruction;
  private final ArrayShape left;
  private final ArrayShape right;
  private final ArrayShape result;

  private Products(Instruction instruction, ArrayShape left, ArrayShape right) {
    this.instruction = instruction;
    this.left = left;
    this.right = right;
    result = instruction.shape().leaves().getFirst();
  }

  static Optional<Product> read(Instruction instruction, List<Shape> operands) {
    // Transformer Engine follows each matrix with its scales.
    int second = TRANSFORMER_ENGINE.matcher(instruction.customCallTarget()).matches() ? 2 : 1;
    return operands.size() > second
            && operands.getFirst() instanceof ArrayShape left
            && operands.get(second) instanceof ArrayShape right
            && instruction.shape().leafCount() > 0
        ? new Products(instruction, left, right).product(operands)
        : Optional.empty();
  }

  /** Whether a product's call also gathers or scatters it among devices, unseen in the module. */
  static boolean communicates(Instruction instruction) {
    return TRANSFORMER_ENGINE.matcher(instruction.customCallTarget()).matches()
        && new FfiAttributes(instruction).flag("collective_op");
  }

  private Optional<Product> product(List<Shape> operands) {
    return switch (instruction.opcode()) {
      case DOT, SCALED_DOT, RAGGED_DOT -> dot();
      case CONVOLUTION -> convolution();
      default -> call(instruction.customCallTarget(), operands);
    };
  }

  private Optional<Product> call(String target, List<Shape> operands) {
    if (target.startsWith("__cublas$gemm") || target.startsWith("__cublas$lt$matmul")) {
      return cublas();
    }
    if (target.startsWith("__cudnn$conv") && !target.contains("Reorder")) {
      return convolution();
    }
    if (target.equals("__cudnn$blockScaledDot") || target.equals("__op$block_scaled_dot")) {
      return size(left, List.of(left.rank() - 1L)).map(this::plain);
    }
    Matcher engine = TRANSFORMER_ENGINE.matcher(target);
    boolean isEngine = engine.matches();
    if (target.equals("__cublas$lt$groupedMatmul") || (isEngine && engine.group(1) != null)) {
      return Optional.of(bySizes(groupCount(operands)));
    }
    return isEngine ? Optional.of(bySizes(1)) : Optional.empty();
  }

  private Optional<Product> dot() {
    List<Long> contracting = instruction.longs("lhs_contracting_dims");
    List<Long> ragged = instruction.longs("lhs_ragged_dims");
    // Where the depth is ragged, each group has a result of its own from a part of the depth.
    double groups =
        !ragged.isEmpty() && contracting.containsAll(ragged)
            ? size(result, List.of(0L)).orElse(1.0)
            : 1;
    return size(left, contracting)
        .map(depth -> precise(depth / groups, text("operand_precision"), text("algorithm")));
  }

  private Optional<Product> cublas() {
    Json config = BackendConfig.of(instruction).get("gemm_backend_config");
    Json precision = config.get("precision_config");
    List<Long> contracting =
        config.get("dot_dimension_numbers").get("lhs_contracting_dimensions").items().stream()
            .map(item -> (long) item.number().orElse(-1))
            .toList();
    return size(left, contracting)
        .map(depth ->
            precise(
                depth,
                precision.get("operand_precision").items().stream()
                    .map(Json::text)
                    .toList()
                    .toString(),
                precision.get("algorithm").text()));
  }

  /**
   * Each output takes a filter's worth of inputs; the gradients do the same sums in another order.
   */
  private Optional<Product> convolution() {
    String labels = text("dim_labels");
    String target = instruction.customCallTarget();
    ArrayShape filter = target.contains("BackwardFilter") ? result : right;
    ArrayShape output =
        target.contains("BackwardFilter")
            ? right
            : target.contains("BackwardInput") ? left : result;
    return size(filter, List.of(labels.indexOf('o') - labels.indexOf('_') - 1L))
        .map(features ->
            new Product(elements(output), elements(filter) / features, left.type(), false));
  }

  /**
   * Matrices of m by k, k by n and m by n have (m k n) squared elements when multiplied together,
   * however a library flattens or transposes them. In a grouped product, one of the three is there
   * once for each group.
   */
  private Product bySizes(double groups) {
    return plain(
        Math.sqrt(elements(left) * elements(right) / Math.max(1, elements(result)) / groups));
  }

  /** The group sizes are the only integers among a grouped product's wide operands. */
  private static double groupCount(List<Shape> operands) {
    return operands.stream()
        .flatMap(operand -> operand.leaves().stream())
        .filter(array -> array.type().isSignedInteger() && array.type().bits() >= Integer.SIZE)
        .mapToDouble(Products::elements)
        .reduce(1, Math::max);
  }

  private Product plain(double depth) {
    return precise(depth, "", "");
  }

  private Product precise(double depth, String precision, String algorithm) {
    ElementType wider = left.type().bits() < right.type().bits() ? right.type() : left.type();
    double real = wider.isComplex() ? REAL_PRODUCTS_IN_A_COMPLEX_ONE * depth : depth;
    Matcher named = ALGORITHM.matcher(algorithm.toLowerCase(Locale.ROOT).replace("alg_", ""));
    if (!named.matches()) {
      return new Product(
          elements(result), real, wider, precision.toLowerCase(Locale.ROOT).contains("highest"));
    }
    return new Product(
        elements(result),
        real * (named.group(2) == null ? 1 : Integer.parseInt(named.group(2))),
        ElementType.fromText(named.group(1)).orElse(wider),
        named.group(1).equals("f32"));
  }

  private String text(String attribute) {
    return instruction.attribute(attribute).map(Attribute::value).orElse("");
  }

  private static double elements(ArrayShape shape) {
    return (double) shape.elementCount();
  }

  /** The elements that some dimensions span, if there are any and the shape has them all. */
  private static Optional<Double> size(ArrayShape shape, List<Long> dimensions) {
    return dimensions.stream().allMatch(dimension -> dimension >= 0 && dimension < shape.rank())
        ? dimensions.stream()
            .map(dimension -> (double) Math.max(1, shape.dimensions().get(dimension.intValue())))
            .reduce((a, b) -> a * b)
        : Optional.empty();
  }
}
