package dev.dovetail.hlo.view;

import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.attribute.BackendConfig;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;

/** What a custom call does, by its target. This is the one table of targets; the first row wins. */
public enum LibraryCall {
  /** Only reserves its result. */
  ALLOCATE(LibraryCall.ALLOCATE_TARGET),
  /** Only returns a token. */
  TOKEN(LibraryCall.TOKEN_TARGET),
  /** Makes a mutable buffer, with no contents yet. */
  CREATE_BUFFER("CreateBuffer"),
  /** Returns its operand, and tells the partitioner how to shard it. */
  SHARDING("Sharding|xla\\.sdy\\.FuncResultSharding"),
  /** Any other call that the partitioner removes. */
  PARTITIONER("SPMD(FullToShard|ShardToFull)Shape|xla\\.sdy\\..*"),
  /** Returns its operand, and tells the compiler how or where to keep it. */
  ANNOTATION("LayoutConstraint|MoveTo(Host|Device)|PinToDevice|annotate_device_placement"),
  /** Turns an array into a mutable buffer, or back. */
  PIN("Pin|Unpin"),
  /** cuBLAS's product of two matrices. */
  MATMUL("__cublas\\$(gemm|lt\\$matmul)"),
  /** The same with scales, as for 8-bit floats. */
  SCALED_MATMUL("__cublas\\$(gemm|lt\\$matmul).+"),
  BLOCK_SCALED_MATMUL("__cudnn\\$blockScaledDot|__op\\$block_scaled_dot"),
  GROUPED_MATMUL("__cublas\\$lt\\$groupedMatmul"),
  /** Transformer Engine's product, which follows each matrix with its scales. */
  ENGINE_MATMUL("te_gemm(_v\\d+)?_ffi"),
  ENGINE_GROUPED_MATMUL("te_grouped_gemm(_v\\d+)?_ffi"),
  CONVOLUTION_FILTER_GRADIENT("__cudnn\\$conv.*BackwardFilter.*"),
  CONVOLUTION_INPUT_GRADIENT("__cudnn\\$conv.*BackwardInput.*"),
  CONVOLUTION("__cudnn\\$conv(?!.*Reorder).*"),
  CUDNN_ATTENTION_BACKWARD("__cudnn\\$fmha.*[Bb]ackward.*"),
  CUDNN_ATTENTION("__cudnn\\$fmha.*"),
  ENGINE_ATTENTION_BACKWARD("te_fused_attn.*[Bb]ackward.*"),
  ENGINE_ATTENTION("te_fused_attn.*"),
  RADIX_SORT("xla\\.gpu\\.ext\\.cub_sort_(keys|pairs)|__cub\\$DeviceRadixSort"),
  TOP_K("(__gpu\\$)?TopK"),
  /** Any other kernel of XLA's or NVIDIA's libraries. */
  KERNEL("(__cu(blas|dnn|b)|cusolver_|cu_threefry|xla\\.gpu\\.ext\\.cub_).*"),
  /** Runs the user's code on the host, which may take any time, or raise. */
  HOST_CALLBACK("xla_(ffi_)?(partitioned_|buffer_)?python_\\w*callback\\w*"),
  /** Custom calls do not declare that they communicate, so their names have to tell. */
  COMMUNICATION(
      "(?i)(?!__cu).*(nccl|nvshmem|(?<![a-z])(mpi|comm|send|recv)(?![a-z])|collective"
          + "|all.?(reduce|gather|to.?all)|reduce.?scatter|permute|mosaic_gpu|deep.?ep).*"),
  /** A target that Dovetail does not know. */
  UNKNOWN(".*"),
  /** The instruction is not a custom call. */
  NONE("");

  public static final String ALLOCATE_TARGET = "AllocateBuffer";
  public static final String TOKEN_TARGET = "NopReturnToken";

  private static final int MAX_REMEMBERED_TARGETS = 1 << 12;
  private static final Map<String, LibraryCall> BY_TARGET = new ConcurrentHashMap<>();

  private final Pattern targets;

  LibraryCall(String targets) {
    this.targets = Pattern.compile(targets, Pattern.DOTALL);
  }

  public static LibraryCall of(Instruction instruction) {
    if (instruction.opcode() != Opcode.CUSTOM_CALL) {
      return NONE;
    }
    String target = instruction.customCallTarget();
    return BY_TARGET.size() < MAX_REMEMBERED_TARGETS
        ? BY_TARGET.computeIfAbsent(target, LibraryCall::match)
        : match(target);
  }

  private static LibraryCall match(String target) {
    return Arrays.stream(values())
        .filter(call -> call.targets.matcher(target).matches())
        .findFirst()
        .orElseThrow();
  }

  /** Whether an instruction is a custom call that may meet other devices, which nothing names. */
  public static boolean mayCommunicate(Instruction instruction) {
    LibraryCall call = of(instruction);
    return call == COMMUNICATION
        || (call.isEngineMatmul()
            && BackendConfig.dictionary(instruction).getOrDefault("collective_op", 0L) != 0);
  }

  /** Whether a call keeps a count of its own, as cuDNN's dropout does for its random numbers. */
  public static boolean countsExecutions(Instruction instruction) {
    LibraryCall call = of(instruction);
    return (call == CUDNN_ATTENTION || call == CUDNN_ATTENTION_BACKWARD)
        && instruction.customCallTarget().contains("Dropout");
  }

  /**
   * Whether a call's size sets no limit to its work. Transformer Engine's others pass over memory.
   */
  public static boolean mayDoAnyWork(Instruction instruction) {
    LibraryCall call = of(instruction);
    return call == HOST_CALLBACK
        || call == COMMUNICATION
        || (call == UNKNOWN && !instruction.customCallTarget().startsWith("te_"));
  }

  /** Whether it launches nothing. */
  public boolean isNoOp() {
    return this == ALLOCATE || this == TOKEN;
  }

  /** Whether its result equals its first operand. */
  public boolean returnsOperand() {
    return this == SHARDING || this == ANNOTATION || this == PIN;
  }

  /** Whether it shows that the module has not been partitioned yet. */
  public boolean isForPartitioner() {
    return this == SHARDING || this == PARTITIONER;
  }

  public boolean isEngineMatmul() {
    return this == ENGINE_MATMUL || this == ENGINE_GROUPED_MATMUL;
  }

  public boolean isAttentionBackward() {
    return this == CUDNN_ATTENTION_BACKWARD || this == ENGINE_ATTENTION_BACKWARD;
  }

  /** Whether equal operands surely give equal results, on every device. */
  public boolean isRepeatable() {
    return switch (this) {
      case SHARDING,
          ANNOTATION,
          MATMUL,
          SCALED_MATMUL,
          BLOCK_SCALED_MATMUL,
          GROUPED_MATMUL,
          CONVOLUTION,
          CUDNN_ATTENTION,
          ENGINE_ATTENTION,
          RADIX_SORT,
          TOP_K,
          KERNEL ->
          true;
      // These may add their parts with atomics, in no fixed order.
      case CONVOLUTION_FILTER_GRADIENT,
          CONVOLUTION_INPUT_GRADIENT,
          CUDNN_ATTENTION_BACKWARD,
          ENGINE_ATTENTION_BACKWARD ->
          false;
      case ALLOCATE,
          TOKEN,
          CREATE_BUFFER,
          PARTITIONER,
          PIN,
          ENGINE_MATMUL,
          ENGINE_GROUPED_MATMUL,
          HOST_CALLBACK,
          COMMUNICATION,
          UNKNOWN,
          NONE ->
          false;
    };
  }
}
