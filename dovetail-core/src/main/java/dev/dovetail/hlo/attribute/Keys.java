package dev.dovetail.hlo.attribute;

import static java.util.stream.Collectors.joining;

import dev.dovetail.hlo.Attribute;
import java.util.List;

/**
 * The attributes that Dovetail understands. An absent flag is false and an absent list is empty.
 * See also {@link BackendConfig}, {@link Frontend} and {@link Metadata}.
 */
public final class Keys {
  // The module's header.
  public static final Key<Boolean> IS_SCHEDULED = Key.flag("is_scheduled");
  public static final Key<Long> REPLICA_COUNT = Key.number("replica_count");
  public static final Key<Long> NUM_PARTITIONS = Key.number("num_partitions");
  public static final Key<String> INPUT_OUTPUT_ALIAS = Key.text("input_output_alias");

  // Tuples, calls and fusions.
  public static final Key<Integer> INDEX = Key.position("index");
  public static final Key<String> CALLS = Key.computation("calls");
  public static final Key<String> TO_APPLY = Key.computation("to_apply");
  public static final Key<String> CONDITION = Key.computation("condition");
  public static final Key<String> BODY = Key.computation("body");
  public static final Key<String> SELECT = Key.computation("select");
  public static final Key<String> SCATTER = Key.computation("scatter");
  public static final Key<FusionKind> FUSION_KIND =
      Key.of("kind", FusionKind::read, FusionKind::text).orElse(FusionKind.OTHER);
  public static final Key<List<String>> CONTROL_PREDECESSORS =
      Key.of(
              "control-predecessors",
              Attribute::asNames,
              names -> names.stream().distinct().collect(joining(", %", "{%", "}")))
          .orElse(List.of());
  public static final Key<String> OUTPUT_TO_OPERAND_ALIASING =
      Key.text("output_to_operand_aliasing");
  public static final Key<String> ASYNC_EXECUTION_THREAD = Key.text("async_execution_thread");
  public static final Key<String> SHARDING = Key.text("sharding");
  public static final Key<String> PARAMETER_REPLICATION = Key.text("parameter_replication");

  // What the classes of those names read.
  public static final Key<String> BACKEND_CONFIG = Key.text("backend_config");
  public static final Key<String> FRONTEND_ATTRIBUTES = Key.text("frontend_attributes");
  public static final Key<String> METADATA = Key.text("metadata");

  // Custom calls.
  public static final Key<String> CUSTOM_CALL_TARGET =
      Key.of("custom_call_target", Attribute::asString, target -> '"' + target + '"');
  public static final Key<Boolean> CUSTOM_CALL_HAS_SIDE_EFFECT =
      Key.flag("custom_call_has_side_effect");
  public static final Key<Placement> SCHEDULE =
      Key.of("schedule", Placement::read, Placement::text).orElse(Placement.ANYWHERE);

  // Communication.
  public static final Key<Long> CHANNEL_ID = Key.number("channel_id");
  public static final Key<Boolean> USE_GLOBAL_DEVICE_IDS = Key.flag("use_global_device_ids");
  public static final Key<Boolean> IS_HOST_TRANSFER = Key.flag("is_host_transfer");
  public static final Key<Boolean> HAS_DYNAMIC_ROOT = Key.flag("has_dynamic_root");
  public static final Key<String> REPLICA_GROUPS = Key.text("replica_groups");
  public static final Key<String> SOURCE_TARGET_PAIRS = Key.text("source_target_pairs");

  // Comparing and sorting.
  public static final Key<Direction> DIRECTION =
      Key.of("direction", Direction::read, Direction::name);
  public static final Key<Boolean> LARGEST = Key.flag("largest").orElse(true);
  public static final Key<Long> K = Key.number("k");

  // Moving elements.
  public static final Key<List<Long>> DIMENSIONS = Key.numbers("dimensions");
  public static final Key<List<Long>> DYNAMIC_SLICE_SIZES = Key.numbers("dynamic_slice_sizes");
  public static final Key<Integer> IOTA_DIMENSION = Key.position("iota_dimension");
  public static final Key<String> SLICE = Key.text("slice");
  public static final Key<String> PADDING = Key.text("padding");

  // Gathers and scatters.
  public static final Key<Integer> INDEX_VECTOR_DIM = Key.position("index_vector_dim");
  public static final Key<Boolean> UNIQUE_INDICES = Key.flag("unique_indices");
  public static final Key<List<Long>> SLICE_SIZES = Key.numbers("slice_sizes");
  public static final Key<List<Long>> OFFSET_DIMS = Key.numbers("offset_dims");
  public static final Key<List<Long>> COLLAPSED_SLICE_DIMS = Key.numbers("collapsed_slice_dims");
  public static final Key<List<Long>> START_INDEX_MAP = Key.numbers("start_index_map");
  public static final Key<List<Long>> OPERAND_BATCHING_DIMS = Key.numbers("operand_batching_dims");
  public static final Key<List<Long>> START_INDICES_BATCHING_DIMS =
      Key.numbers("start_indices_batching_dims");
  public static final Key<List<Long>> UPDATE_WINDOW_DIMS = Key.numbers("update_window_dims");
  public static final Key<List<Long>> INSERTED_WINDOW_DIMS = Key.numbers("inserted_window_dims");
  public static final Key<List<Long>> SCATTER_DIMS_TO_OPERAND_DIMS =
      Key.numbers("scatter_dims_to_operand_dims");
  public static final Key<List<Long>> INPUT_BATCHING_DIMS = Key.numbers("input_batching_dims");
  public static final Key<List<Long>> SCATTER_INDICES_BATCHING_DIMS =
      Key.numbers("scatter_indices_batching_dims");

  // Products and windows.
  public static final Key<List<Long>> LHS_BATCH_DIMS = Key.numbers("lhs_batch_dims");
  public static final Key<List<Long>> RHS_BATCH_DIMS = Key.numbers("rhs_batch_dims");
  public static final Key<List<Long>> LHS_CONTRACTING_DIMS = Key.numbers("lhs_contracting_dims");
  public static final Key<List<Long>> RHS_CONTRACTING_DIMS = Key.numbers("rhs_contracting_dims");
  public static final Key<List<Long>> LHS_RAGGED_DIMS = Key.numbers("lhs_ragged_dims");
  public static final Key<String> OPERAND_PRECISION = Key.text("operand_precision").orElse("");
  public static final Key<String> ALGORITHM = Key.text("algorithm").orElse("");
  public static final Key<String> DIM_LABELS = Key.text("dim_labels");
  public static final Key<String> WINDOW = Key.text("window");
  public static final Key<Long> FEATURE_GROUP_COUNT = Key.number("feature_group_count").orElse(1L);
  public static final Key<Long> BATCH_GROUP_COUNT = Key.number("batch_group_count").orElse(1L);

  // Other arithmetic.
  public static final Key<Long> EXPONENT_BITS = Key.number("exponent_bits");
  public static final Key<Long> MANTISSA_BITS = Key.number("mantissa_bits");
  public static final Key<List<Long>> FFT_LENGTH = Key.numbers("fft_length");
  public static final Key<String> FFT_TYPE = Key.text("fft_type");

  private Keys() {}
}
