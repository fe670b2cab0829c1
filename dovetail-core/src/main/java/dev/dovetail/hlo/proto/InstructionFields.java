package dev.dovetail.hlo.proto;

import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.proto.schema.InstructionProto;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Which attributes each opcode has, and which field holds each. */
final class InstructionFields {
  private static final InstructionProto TYPE = InstructionProto.getDefaultInstance();

  /** What any instruction may have, apart from its edges. */
  private static final List<Field> COMMON =
      List.of(
          field("sharding", Shardings.SYNTAX).when(InstructionProto::hasSharding),
          field("frontend", Annotations.FRONTEND)
              .named("frontend_attributes")
              .when(InstructionProto::hasFrontend),
          field("statistics", Annotations.STATISTICS).when(InstructionProto::hasStatistics),
          field("result_accuracy", Numerics.ACCURACY).when(InstructionProto::hasResultAccuracy),
          field("origin", OriginalValues.SYNTAX).when(InstructionProto::hasOrigin),
          field("replication.parameter_replication").when(InstructionProto::hasReplication),
          field("metadata", Annotations.METADATA).when(InstructionProto::hasMetadata),
          field("backend_config", Strings.CONFIG)
              .when((InstructionProto each) -> !each.getBackendConfig().isEmpty()));

  private static final Map<String, Supplier<List<Field>>> OWN = new HashMap<>();
  private static final Map<String, FieldTable> TABLES = new ConcurrentHashMap<>();

  // A row is built when its opcode is first met: reflection is most of a short run's time.
  static {
    row("all-gather all-gather-start reduce-scatter", () -> collective(dimensions(), global()));
    row("all-reduce all-reduce-start", () -> collective(global()));
    row("all-to-all ragged-all-to-all", () -> collective(field("dimensions")));
    row("collective-broadcast", () -> collective(field("has_dynamic_root")));
    row("collective-reduce", () -> collective(global(), field("has_dynamic_root")));
    row(
        "collective-permute collective-permute-start",
        () -> List.of(channel(), pairs().always(), CompoundFields.SLICE_SIZES));
    row("send send-done recv recv-done", () -> List.of(channel(), field("is_host_transfer")));
    row(
        "async-start async-update async-done",
        () -> List.of(field("async_execution_thread", Strings.THREAD), aliasing()));
    row("copy-start", () -> List.of(field("cross_program_prefetch_index")));
    row("infeed", () -> List.of(field("infeed_config")));
    row("outfeed", () -> List.of(field("outfeed_shape", Shapes.SYNTAX), field("outfeed_config")));

    row("get-tuple-element", () -> List.of(field("tuple_index").named("index").always()));
    row("fusion", () -> List.of(field("fusion_kind", Syntax.WORD).named("kind"), aliasing()));
    row("call", () -> List.of(field("is_composite"), aliasing()));
    row("domain", () -> List.of(CompoundFields.DOMAIN));
    row(
        "custom-call",
        () ->
            concat(
                convolution(),
                List.of(
                    precision(),
                    field(
                        "padding_type",
                        Syntax.choice("PADDING_INVALID", "PADDING_VALID", "PADDING_SAME")),
                    field("custom_call_target").always(),
                    CompoundFields.OPERAND_LAYOUTS,
                    field("custom_call_has_side_effect"),
                    field("literal", LiteralCodec.WITH_SHAPE),
                    aliasing(),
                    field(
                        "schedule",
                        Syntax.choice("SCHEDULE_NONE", "SCHEDULE_LATEST", "SCHEDULE_EARLIEST")),
                    field(
                            "api_version",
                            Syntax.choice(
                                "API_VERSION_UNSPECIFIED",
                                "API_VERSION_ORIGINAL",
                                "API_VERSION_STATUS_RETURNING",
                                "API_VERSION_STATUS_RETURNING_UNIFIED",
                                "API_VERSION_TYPED_FFI"))
                        .orElse(1))));

    row(
        "broadcast concatenate map reduce reverse transpose get-dimension-size set-dimension-size",
        () -> List.of(dimensions()));
    row("iota", () -> List.of(field("dimensions", Geometry.ONE_DIMENSION).named("iota_dimension")));
    row(
        "reshape",
        () -> List.of(field("dimensions", Geometry.ONE_DIMENSION).named("inferred_dimension")));
    row("slice", () -> List.of(field("slice", Geometry.SLICE).always()));
    row("dynamic-slice", () -> List.of(field("dynamic_slice_sizes").always()));
    row(
        "pad",
        () ->
            List.of(
                field("padding", Geometry.PADDING)
                    .orElse(InstructionProto.Padding.getDefaultInstance())));
    row("reduce-window select-and-scatter", () -> List.of(field("window", Geometry.WINDOW)));
    row(
        "shuffle",
        () ->
            List.of(
                dimensions(),
                CompoundFields.SHUFFLE_MODE,
                field("shuffle.rotate.values").named("shifts")));
    row(
        "gather",
        () ->
            List.of(
                field("gather.offset_dims").always(),
                field("gather.collapsed_slice_dims").always(),
                field("gather.start_index_map").always(),
                field("gather.operand_batching_dims"),
                field("gather.start_indices_batching_dims"),
                field("gather.index_vector_dim").always(),
                field("slice_sizes").always(),
                field("indices_are_sorted")));
    row(
        "scatter",
        () ->
            List.of(
                field("scatter.update_window_dims").always(),
                field("scatter.inserted_window_dims").always(),
                field("scatter.scatter_dims_to_operand_dims").always(),
                field("scatter.input_batching_dims"),
                field("scatter.scatter_indices_batching_dims"),
                field("scatter.index_vector_dim").always(),
                field("indices_are_sorted"),
                field("unique_indices")));

    row(
        "compare",
        () ->
            List.of(
                field("direction", Syntax.WORD),
                CompoundFields.COMPARISON_TYPE,
                CompoundFields.COMPARISON_ORDER));
    row("sort", () -> List.of(dimensions(), field("is_stable")));
    row(
        "topk",
        () ->
            List.of(
                field("k").always(),
                field("largest").always().orElse(true),
                field("is_stable").always().orElse(true)));
    row(
        "scan",
        () ->
            List.of(
                dimensions(),
                field("num_carries").always(),
                field("is_reverse"),
                field("is_associative", Syntax.choice("unspecified", "true", "false"))));
    row(
        "reduce-precision",
        () -> List.of(field("exponent_bits").always(), field("mantissa_bits").always()));
    row(
        "batch-norm-grad batch-norm-inference batch-norm-training",
        () -> List.of(field("epsilon").always(), field("feature_index").always()));
    row(
        "rng",
        () ->
            List.of(
                field("distribution", Syntax.choice("rng_invalid", "rng_uniform", "rng_normal"))
                    .always()));
    row(
        "rng-bit-generator",
        () ->
            List.of(
                field("rng_algorithm", Syntax.choice("rng_default", "rng_three_fry", "rng_philox"))
                    .named("algorithm")
                    .always()));
    row("rng-get-and-update-state", () -> List.of(field("delta").always()));

    row("dot", () -> concat(product("dot"), compression()));
    row("scaled-dot", () -> product("dot"));
    row(
        "ragged-dot",
        () ->
            concat(
                product("ragged_dot.dot"),
                List.of(
                    field("ragged_dot.lhs_ragged").named("lhs_ragged_dims").always(),
                    field("ragged_dot.rhs_group").named("rhs_group_dims"))));
    row(
        "convolution",
        () ->
            concat(
                concat(convolution(), compression()),
                List.of(
                    precision(),
                    algorithm(),
                    field("convolution_kind", Syntax.choice("unset", "fprop", "dgrad", "wgrad")))));
    row(
        "fft",
        () ->
            List.of(
                field("fft_type", Syntax.choice("FFT", "IFFT", "RFFT", "IRFFT")).always(),
                field("fft_length").always()));
    row("cholesky", () -> List.of(field("cholesky.lower")));
    row(
        "triangular-solve",
        () ->
            List.of(
                field("triangular_solve.left_side"),
                field("triangular_solve.lower"),
                field("triangular_solve.unit_diagonal"),
                field(
                    "triangular_solve.transpose_a",
                    Syntax.choice("TRANSPOSE_INVALID", "NO_TRANSPOSE", "TRANSPOSE", "ADJOINT"))));
  }

  private InstructionFields() {}

  static FieldTable of(String opcode) {
    // All unknown opcodes share a table, so that a file cannot make the cache grow.
    boolean isKnown = OWN.containsKey(opcode) || Opcode.fromText(opcode).text().equals(opcode);
    return TABLES.computeIfAbsent(
        isKnown ? opcode : "",
        _ ->
            new FieldTable(
                concat(isKnown ? OWN.getOrDefault(opcode, List::of).get() : guessed(), COMMON)));
  }

  static boolean isCommon(String attribute) {
    return COMMON.stream().anyMatch(field -> field.name().equals(attribute));
  }

  /** For an unknown opcode: the fields that analyses read, and that mean the same everywhere. */
  private static List<Field> guessed() {
    return List.of(
        channel(),
        CompoundFields.GROUPS_IF_GIVEN,
        pairs(),
        field("constrain_layout"),
        global(),
        field("dimensions"),
        aliasing());
  }

  private static void row(String opcodes, Supplier<List<Field>> fields) {
    List.of(opcodes.split(" ", -1)).forEach(opcode -> OWN.put(opcode, fields));
  }

  private static List<Field> collective(Field... own) {
    return concat(
        List.of(channel(), CompoundFields.GROUPS, field("constrain_layout")), List.of(own));
  }

  private static List<Field> product(String numbers) {
    return List.of(
        field(numbers + ".lhs_batch").named("lhs_batch_dims"),
        field(numbers + ".lhs_contracting").named("lhs_contracting_dims").always(),
        field(numbers + ".rhs_batch").named("rhs_batch_dims"),
        field(numbers + ".rhs_contracting").named("rhs_contracting_dims").always(),
        precision(),
        algorithm());
  }

  private static List<Field> convolution() {
    return List.of(
        field("window", Geometry.WINDOW),
        field("dim_labels", DimensionLabels.SYNTAX),
        field("feature_group_count").orElse(1L),
        field("batch_group_count").orElse(1L));
  }

  private static List<Field> compression() {
    return List.of(
        field("sparsity_config", Numerics.SPARSITY),
        field("block_scaling_config", Numerics.BLOCK_SCALING));
  }

  private static Field channel() {
    return field("channel_id", Communication.CHANNEL);
  }

  private static SlotField pairs() {
    return field("source_target_pairs", Communication.PAIRS);
  }

  private static Field global() {
    return field("use_global_device_ids");
  }

  private static Field dimensions() {
    return field("dimensions").always();
  }

  private static Field aliasing() {
    return field("output_to_operand_aliasing", Annotations.ALIAS.list("{", ", ", "}"));
  }

  private static Field precision() {
    return field("precision.operand_precision", Numerics.PRECISIONS);
  }

  private static Field algorithm() {
    return field("precision.algorithm", Numerics.ALGORITHM);
  }

  private static SlotField field(String path) {
    return SlotField.of(TYPE, path);
  }

  private static SlotField field(String path, Syntax<?> syntax) {
    return SlotField.of(TYPE, path, syntax);
  }

  private static List<Field> concat(List<Field> first, List<Field> second) {
    return Stream.concat(first.stream(), second.stream()).toList();
  }
}
