package dev.dovetail.plan.follow;

import dev.dovetail.collective.DeviceGrid;
import dev.dovetail.eval.IntArray;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.ElementType;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.hlo.attribute.LoopAnnotations;
import dev.dovetail.hlo.view.AsyncOps;
import dev.dovetail.hlo.view.Effects;
import dev.dovetail.hlo.view.LeafRange;
import dev.dovetail.hlo.view.Literals;
import dev.dovetail.plan.PeerResolver;
import dev.dovetail.plan.Peers;
import dev.dovetail.plan.Plan;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntUnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Works out, for what decides each loop and branch, which devices must agree on it. */
final class Facts {
  /** The kernels of XLA and its libraries, whose results follow from their operands alone. */
  private static final Pattern REPEATABLE_CALLS =
      Pattern.compile(
          "(__cu(blas|dnn|b)|te_fused_attn|cusolver_|cu_threefry|xla\\.gpu\\.ext\\.cub_).*"
              + "|(__gpu\\$)?TopK|Sharding|LayoutConstraint|MoveTo(Host|Device)");

  private final HloModule module;
  private final DeviceGrid grid;
  private final PeerResolver peers;
  private final Fact constant;
  private final Agreement none;
  private final Map<Instruction, Fact> deciders = new HashMap<>();
  private final Map<List<Object>, Agreement> known = new HashMap<>();
  private final Map<List<Object>, Optional<DeviceValues>> evaluated = new HashMap<>();
  private final Map<Agreement, Agreement> interned = new HashMap<>();
  private final Map<List<Object>, List<Fact>> results = new HashMap<>();

  Facts(Plan plan) {
    module = plan.module();
    grid = plan.grid();
    peers = new PeerResolver(grid);
    constant = new Fact(intern(Agreement.by(grid.deviceCount(), _ -> 0)), "");
    none = intern(Agreement.by(grid.deviceCount(), device -> device));
    Computation entry = module.entry();
    follow(
        entry,
        IntStream.range(0, entry.parameterCount())
            .mapToObj(number -> arguments(entry.instruction(entry.parameterId(number))))
            .toList());
  }

  /** The fact of a loop's condition or a conditional's selector. */
  Fact decider(Instruction controlFlow) {
    return deciders.getOrDefault(controlFlow, constant);
  }

  private List<Fact> arguments(Instruction parameter) {
    return IntStream.range(0, parameter.shape().leafCount())
        .mapToObj(leaf -> {
          List<Object> key =
              List.of(
                  leaf, Keys.SHARDING.find(parameter), Keys.PARAMETER_REPLICATION.find(parameter));
          return new Fact(
              known.computeIfAbsent(key, _ -> intern(ParameterAgreement.of(parameter, leaf, grid))),
              "the parameter " + parameter.name());
        })
        .toList();
  }

  /** The fact of each array that a computation returns. */
  private List<Fact> follow(Computation computation, List<List<Fact>> arguments) {
    List<Fact> result = results.get(List.of(computation, arguments));
    if (result == null) {
      var facts = new ArrayList<List<Fact>>();
      for (int id = 0; id < computation.size(); id++) {
        Instruction instruction = computation.instruction(id);
        facts.add(
            instruction.opcode() == Opcode.PARAMETER
                ? arguments.get(Integer.parseInt(instruction.literal()))
                : of(computation, id, facts));
      }
      result = facts.get(computation.rootId());
      results.put(List.of(computation, arguments), result);
    }
    return result;
  }

  private List<Fact> of(Computation computation, int id, List<List<Fact>> facts) {
    Instruction instruction = computation.instruction(id);
    int start =
        instruction.opcode().isDone()
                && instruction.opcode() != Opcode.RECV_DONE
                && instruction.opcode() != Opcode.SEND_DONE
            ? AsyncOps.startOf(computation, id)
            : id;
    List<List<Fact>> operands =
        Arrays.stream(computation.operandIds(start)).mapToObj(facts::get).toList();
    if (start != id) {
      Instruction begun = computation.instruction(start);
      return AsyncOps.isWrapped(begun)
          ? follow(AsyncOps.wrappedComputation(module, begun), operands)
          : of(AsyncOps.work(module, begun), operands);
    }
    if (instruction.opcode() == Opcode.GET_TUPLE_ELEMENT) {
      LeafRange range =
          LeafRange.ofElement(
              computation.instruction(computation.operandId(id, 0)), Keys.INDEX.of(instruction));
      return operands.getFirst().subList(range.first(), range.first() + range.count());
    }
    return of(instruction, operands);
  }

  private List<Fact> of(Instruction instruction, List<List<Fact>> operands) {
    List<Fact> inputs = operands.stream().flatMap(List::stream).toList();
    int leaves = instruction.shape().leafCount();
    Opcode opcode = instruction.opcode();
    return switch (opcode) {
      case TUPLE -> inputs;
      case OPT_BARRIER, COPY, ADD_DEPENDENCY, DOMAIN -> operands.getFirst();
      case FUSION, CALL -> follow(module.callees(instruction).getFirst(), operands);
      case WHILE -> loop(instruction, operands.getFirst());
      case CONDITIONAL -> branches(instruction, operands);
      case ALL_REDUCE,
          ALL_GATHER,
          REDUCE_SCATTER,
          ALL_TO_ALL,
          COLLECTIVE_BROADCAST,
          COLLECTIVE_PERMUTE ->
          IntStream.range(0, leaves)
              .mapToObj(leaf -> {
                Fact input =
                    inputs.size() == leaves && opcode != Opcode.ALL_TO_ALL
                        ? inputs.get(leaf)
                        : all(inputs);
                Peers group = peers.resolve(instruction);
                Agreement agreement =
                    Keys.SLICE_SIZES.isIn(instruction)
                        ? none
                        : known.computeIfAbsent(
                            List.of(opcode, group, input.agreement()),
                            _ -> intern(input.agreement().after(opcode, group)));
                return new Fact(
                    agreement,
                    input.isStatic() ? "the result of " + instruction.name() : input.origin());
              })
              .toList();
      default -> Collections.nCopies(leaves, plain(instruction, inputs));
    };
  }

  private Fact plain(Instruction instruction, List<Fact> inputs) {
    Opcode opcode = instruction.opcode();
    Optional<DeviceValues> values = values(instruction, inputs);
    if (values.isPresent()) {
      return new Fact(intern(values.get().agreement()), "", values);
    }
    if (Literals.isElided(instruction)) {
      return new Fact(
          constant.agreement(),
          "the constant "
              + instruction.name()
              + ", which the dump left out (use --xla_dump_large_constants=true)");
    }
    boolean isLibrary = REPEATABLE_CALLS.matcher(instruction.customCallTarget()).matches();
    boolean isOpaque =
        Effects.hasSideEffect(instruction)
            || opcode == Opcode.RAGGED_ALL_TO_ALL
            || (opcode == Opcode.CUSTOM_CALL && !isLibrary);
    return isOpaque ? new Fact(none, "the result of " + instruction.name()) : all(inputs);
  }

  private Optional<DeviceValues> values(Instruction instruction, List<Fact> inputs) {
    if (inputs.stream().anyMatch(input -> input.values().isEmpty())) {
      return Optional.empty();
    }
    List<DeviceValues> operands =
        inputs.stream().flatMap(input -> input.values().stream()).toList();
    return evaluated.computeIfAbsent(
        List.of(instruction, operands),
        _ ->
            switch (instruction.opcode()) {
              case PARTITION_ID -> Optional.of(ids(grid::partitionOf));
              case REPLICA_ID -> Optional.of(ids(grid::replicaOf));
              case CONSTANT ->
                  Optional.ofNullable(IntArray.of(instruction))
                      .map(value -> DeviceValues.uniform(constant.agreement(), value));
              default -> DeviceValues.after(instruction, operands);
            });
  }

  private DeviceValues ids(IntUnaryOperator id) {
    return DeviceValues.of(
        grid.deviceCount(), device -> IntArray.scalar(ElementType.U32, id.applyAsInt(device)));
  }

  /**
   * Each round can only split sets of devices, forget values or add an origin, so the state
   * settles.
   */
  private List<Fact> loop(Instruction loop, List<Fact> initial) {
    List<Computation> callees = module.callees(loop);
    boolean counted = LoopAnnotations.of(loop).tripCount().isPresent();
    List<Fact> state = initial;
    while (true) {
      Fact condition = follow(callees.getFirst(), List.of(state)).getFirst();
      List<Fact> next = pairwise(state, follow(callees.getLast(), List.of(state)), constant);
      if (next.equals(state)) {
        deciders.merge(loop, counted ? constant : condition, this::both);
        return pairwise(state, state, counted ? constant : condition);
      }
      state = next;
    }
  }

  private List<Fact> branches(Instruction conditional, List<List<Fact>> operands) {
    Fact selector = operands.getFirst().getFirst();
    deciders.merge(conditional, selector, this::both);
    List<Computation> callees = module.callees(conditional);
    List<Fact> result =
        Collections.nCopies(conditional.shape().leafCount(), selector.withoutValues());
    for (int branch = 0; branch < callees.size(); branch++) {
      result =
          pairwise(
              result, follow(callees.get(branch), List.of(operands.get(branch + 1))), constant);
    }
    return result;
  }

  private List<Fact> pairwise(List<Fact> first, List<Fact> second, Fact also) {
    return IntStream.range(0, first.size())
        .mapToObj(i ->
            first.get(i).values().isPresent() && first.get(i).equals(second.get(i))
                ? first.get(i)
                : both(both(first.get(i), second.get(i)), also))
        .toList();
  }

  private Fact all(List<Fact> facts) {
    Fact result = constant;
    for (Fact fact : facts) {
      result = both(result, fact);
    }
    return result;
  }

  /** The origin that is named is one that narrows the agreement, where there is such a one. */
  private Fact both(Fact one, Fact other) {
    Fact first = one.withoutValues();
    Fact second = other.withoutValues();
    if (first.equals(second) || second.equals(constant) || first.equals(constant)) {
      return first.equals(constant) ? second : first;
    }
    Agreement agreement =
        known.computeIfAbsent(
            List.of(first.agreement(), second.agreement()),
            _ -> intern(first.agreement().and(second.agreement())));
    return new Fact(
        agreement,
        first.isStatic() || (!second.isStatic() && !agreement.equals(first.agreement()))
            ? second.origin()
            : first.origin());
  }

  private Agreement intern(Agreement agreement) {
    return interned.computeIfAbsent(agreement, _ -> agreement);
  }
}
