package dev.dovetail.fuzz;

import dev.dovetail.fuzz.Operation.Kind;
import dev.dovetail.fuzz.Statement.AsyncCall;
import dev.dovetail.fuzz.Statement.Branch;
import dev.dovetail.fuzz.Statement.Call;
import dev.dovetail.fuzz.Statement.Exchange;
import dev.dovetail.fuzz.Statement.Launch;
import dev.dovetail.fuzz.Statement.Loop;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Makes a program from a seed. Statements chosen blindly would nearly always hang, so most come in
 * patterns that finish, with a rare flaw. Each program uses only some of the features, so that a
 * feature which makes the verdict unknown does not hide the rest.
 */
final class Generator {
  private static final int MAX_DEPTH = 2;
  private static final int MAX_FLOWS = 3;

  /** Enough for {@code check} to find a steady state, and skip ahead. */
  private static final int LONG_TRIPS = 24;

  private static final List<Kind> WITH_GROUPS =
      List.copyOf(EnumSet.range(Kind.SUM, Kind.RAGGED_ALL_TO_ALL));

  private enum Feature {
    DEVICE_FLOW,
    DATA_FLOW,
    TRANSFERS,
    ASYNC_CALLS,
    NAMED_STREAMS,
    SYNC_COLLECTIVES,
    FLAWS
  }

  private final Dice dice;
  private final Devices devices;
  private final Set<Feature> features = EnumSet.noneOf(Feature.class);
  private final List<Call> calls = new ArrayList<>();
  private final List<Kind> favourites;
  private int flows;

  private Generator(long seed) {
    dice = new Dice(seed);
    devices = new Devices(dice);
    for (Feature feature : Feature.values()) {
      if (dice.oneIn(feature == Feature.DEVICE_FLOW || feature == Feature.FLAWS ? 2 : 3)) {
        features.add(feature);
      }
    }
    // Two operations of one kind can change places unnoticed, but for the numbers.
    favourites = List.of(Kind.SUM, collectiveKind());
  }

  static Program program(long seed) {
    var generator = new Generator(seed);
    Dice dice = generator.dice;
    boolean decidesByData = generator.uses(Feature.DATA_FLOW);
    List<Statement> main = generator.statements(0);
    int replications = dice.oneIn(2) ? dice.below(2 << Program.STACK) : 0;
    if (decidesByData && dice.oneIn(2)) {
      // With all arguments alike, the verdict turns on what each statement does to agreement.
      replications = (2 << Program.STACK) - 1;
      main.add(generator.guard());
    }
    return new Program(
        seed,
        generator.devices.count(),
        !dice.oneIn(4),
        dice.oneIn(5) ? 2 + dice.below(2) : 1,
        dice.below(2 << Program.STACK),
        replications,
        decidesByData,
        main);
  }

  private List<Statement> statements(int depth) {
    var statements = new ArrayList<Statement>();
    for (int left = depth == 0 ? 1 + dice.below(3) : 1 + dice.below(4 - depth); left > 0; left--) {
      if (dice.oneIn(2)) {
        statements.add(computation());
      }
      boolean nests = depth < MAX_DEPTH && flows < MAX_FLOWS && dice.oneIn(2 + 2 * depth);
      statements.addAll(nests ? flow(depth + 1) : communication(depth));
    }
    return statements;
  }

  private Statement computation() {
    return switch (dice.below(11)) {
      case 0 -> new Statement.Fill(register(), dice.oneIn(2) ? counterBit() : deviceBit());
      case 1 -> new Statement.Forward(register(), dice.among(Statement.Forward.Way.values()));
      case 2, 3, 4 ->
          new Statement.Patch(register(), register(), dice.among(Statement.Patch.Way.values()));
      case 7 -> new Statement.Move(register(), register());
      case 5 -> new Statement.Load(register());
      case 6 -> new Statement.Store(register());
      default -> new Statement.Mix(register(), register(), 3 + 2 * dice.below(8), dice.oneIn(2));
    };
  }

  private List<Statement> communication(int depth) {
    if (uses(Feature.TRANSFERS) && dice.oneIn(3)) {
      return transfer();
    }
    if (dice.oneIn(depth == 0 ? 8 : 4)) {
      return List.of(exchange(new Operation(Kind.PERMUTE, devices.pairs(dice.oneIn(2)))));
    }
    Kind kind = dice.oneIn(3) ? collectiveKind() : dice.among(favourites);
    boolean needsEvenGroups = kind.compareTo(Kind.GATHER) >= 0;
    return List.of(
        exchange(new Operation(kind, needsEvenGroups ? devices.evenGroups() : devices.groups())));
  }

  private Kind collectiveKind() {
    return dice.oneIn(12) ? Kind.COPY : dice.among(WITH_GROUPS);
  }

  private List<Statement> transfer() {
    Operation send = send();
    Operation receive = (isFlawed() ? send() : send).as(Kind.RECEIVE);
    List<Statement> both = List.of(exchange(receive), exchange(send));
    return dice.oneIn(3) ? both.reversed() : both;
  }

  private Operation send() {
    List<List<Integer>> pairs = devices.pairs(isFlawed());
    List<List<Integer>> windows =
        dice.oneIn(3)
            ? pairs.stream()
                .map(_ -> dice.below(2))
                .map(low -> List.of(low, low + dice.below(dice.oneIn(4) ? LONG_TRIPS : 3)))
                .toList()
            : List.of();
    return new Operation(Kind.SEND, pairs, windows);
  }

  private Exchange exchange(Operation operation) {
    return new Exchange(operation, register(), register(), !dice.oneIn(3), launch());
  }

  private Launch launch() {
    Launch.Form form =
        uses(Feature.SYNC_COLLECTIVES) && dice.oneIn(2)
            ? dice.oneIn(4) ? Launch.Form.MARKED_SYNC : Launch.Form.PLAIN
            : dice.oneIn(3) ? Launch.Form.WRAPPED : Launch.Form.START;
    Launch.Stream stream =
        uses(Feature.NAMED_STREAMS) && dice.oneIn(2)
            ? dice.among(Launch.Stream.values())
            : Launch.Stream.USUAL;
    return new Launch(form, stream, dice.oneIn(2) ? 0 : dice.below(4));
  }

  private List<Statement> flow(int depth) {
    flows++;
    if (uses(Feature.DEVICE_FLOW) && dice.oneIn(2)) {
      return deviceFlow(depth);
    }
    if (uses(Feature.DATA_FLOW) && dice.oneIn(2)) {
      return dice.oneIn(3) ? List.of(guard()) : dataFlow(depth);
    }
    if (uses(Feature.ASYNC_CALLS) && dice.oneIn(2)) {
      return List.of(new AsyncCall(register(), launch(), statements(depth - dice.below(2))));
    }
    return List.of(
        switch (dice.below(5)) {
          case 0 -> call(depth);
          case 1 -> branch(counterBit(), statements(depth), List.of(computation()));
          default -> loop(trips(depth), Optional.empty(), statements(depth));
        });
  }

  /** Devices take different ways, which mostly lead to the same meetings. */
  private List<Statement> deviceFlow(int depth) {
    int mask = devices.mask();
    var some = new Bit.OfDevice(mask);
    var others = new Bit.OfDevice(isFlawed() ? devices.mask() : devices.others(mask));
    List<Statement> body = uses(Feature.DATA_FLOW) && dice.oneIn(2) ? poll() : statements(depth);
    if (isFlawed() && dice.oneIn(2)) {
      return List.of(branch(some, body, statements(depth)));
    }
    return switch (dice.below(6)) {
      case 0 -> List.of(branch(some, body, twin(body)));
      case 1 ->
          List.of(
              maybeCalled(only(some, body)), computation(), maybeCalled(only(others, twin(body))));
      case 2 -> // A warm-up loop meets a cool-down loop.
          List.of(
              loop(trips(depth), Optional.of(some), body),
              loop(dice.below(3), Optional.of(others), twin(body)));
      case 3 -> // Each device makes the same calls, but from other places.
          List.of(
              only(some, List.of(new Call(body))),
              new Call(body),
              only(others, List.of(new Call(body))));
      case 4 -> { // Each device takes its turn in another iteration.
        var turn = new Bit.OfCounter(2, mask);
        yield List.of(
            loop(
                isFlawed() ? 3 : 2 + trips(depth) / 2 * 2,
                Optional.empty(),
                List.of(only(turn, body))));
      }
      default -> {
        List<List<Integer>> groups = devices.groups();
        yield List.of(only(new Bit.OfDevice(devices.maskOf(groups.getFirst())), within(groups)));
      }
    };
  }

  /** Data decides. The devices have agreed on it, all or in groups, or by chance, or not at all. */
  private List<Statement> dataFlow(int depth) {
    var statements = new ArrayList<Statement>();
    List<List<Integer>> groups = dice.oneIn(2) ? devices.all() : devices.groups();
    int register = register();
    Bit bit = new Bit.OfData(register);
    switch (dice.below(6)) {
      case 0 -> {}
      case 1 -> bit = new Bit.Vote(bit, groups);
      case 2 -> bit = new Bit.Vote(dice.oneIn(2) ? counterBit() : deviceBit(), groups);
      default -> {
        Kind kind = dice.among(List.of(Kind.SUM, Kind.MAXIMUM, Kind.BROADCAST));
        Launch launch = launch();
        statements.add(
            new Exchange(
                new Operation(kind, groups),
                register,
                register(),
                isFlawed(),
                new Launch(launch.form(), launch.stream(), 0)));
        if (dice.oneIn(4)) {
          statements.add(computation());
        }
      }
    }
    List<Statement> body = groups.size() > 1 && dice.oneIn(2) ? within(groups) : statements(depth);
    statements.add(
        switch (dice.below(4)) {
          case 0 -> loop(dice.below(3), Optional.of(bit), body);
          case 1 -> branch(bit, body, twin(body));
          default -> only(bit, body);
        });
    return statements;
  }

  /**
   * Groups decide apart on what all devices have alike, and then all meet. That holds only if each
   * group meets in the same iteration, or the same call, as the others.
   */
  private List<Statement> poll() {
    int register = register();
    Bit ballot = dice.oneIn(2) ? counterBit() : new Bit.OfData(register);
    var statements = new ArrayList<Statement>();
    statements.add(
        only(
            new Bit.Vote(ballot, devices.groups()),
            List.of(exchange(new Operation(Kind.SUM, devices.groups())))));
    statements.add(dice.oneIn(2) ? new Statement.Mix(register, register, 2, false) : computation());
    return statements;
  }

  /** Trusts that whatever came before has left a register alike within each group. */
  private Statement guard() {
    return only(
        new Bit.OfData(register()), List.of(exchange(new Operation(Kind.SUM, devices.groups()))));
  }

  /** Statements that need only one group to come. */
  private List<Statement> within(List<List<Integer>> groups) {
    var sum = new Operation(Kind.SUM, groups);
    return List.of(
        exchange(sum), computation(), exchange(dice.oneIn(2) ? sum : sum.as(Kind.MAXIMUM)));
  }

  /** The same operations in the same order, on other registers and among other computations. */
  private List<Statement> twin(List<Statement> statements) {
    var twins = new ArrayList<Statement>();
    for (Statement statement : statements) {
      if (statement instanceof Exchange(Operation operation, _, _, _, Launch launch)) {
        twins.add(
            new Exchange(
                operation,
                register(),
                register(),
                !dice.oneIn(3),
                dice.oneIn(4) ? launch() : launch));
      } else if (statement.bodies().isEmpty()) {
        twins.add(computation());
      } else {
        twins.add(statement.withBodies(statement.bodies().stream().map(this::twin).toList()));
      }
    }
    if (!twins.isEmpty() && isFlawed()) {
      Collections.swap(twins, dice.below(twins.size()), dice.below(twins.size()));
    }
    return twins;
  }

  private Statement call(int depth) {
    if (calls.isEmpty() || dice.oneIn(2)) {
      calls.add(new Call(statements(depth)));
      return calls.getLast();
    }
    return dice.among(calls);
  }

  private Statement maybeCalled(Statement statement) {
    return dice.oneIn(2) ? new Call(List.of(statement)) : statement;
  }

  private Statement only(Bit bit, List<Statement> body) {
    return branch(bit, body, List.of());
  }

  private Statement branch(Bit bit, List<Statement> first, List<Statement> second) {
    return new Branch(bit, dice.oneIn(4), first, second);
  }

  private Statement loop(int trips, Optional<Bit> extraTrip, List<Statement> body) {
    boolean carries = uses(Feature.TRANSFERS) && dice.oneIn(extraTrip.isEmpty() ? 4 : 12);
    return new Loop(
        trips,
        extraTrip,
        dice.among(Loop.Counting.values()),
        carries ? Optional.of(send()) : Optional.empty(),
        body);
  }

  private int trips(int depth) {
    return dice.below(depth == 1 && dice.oneIn(5) ? LONG_TRIPS : 5);
  }

  private Bit counterBit() {
    int mask = uses(Feature.DEVICE_FLOW) && dice.oneIn(4) ? devices.mask() : 0;
    return dice.oneIn(3)
        ? new Bit.Before(1 + dice.below(dice.oneIn(2) ? 3 : LONG_TRIPS), mask)
        : new Bit.OfCounter(2 + dice.below(2), mask);
  }

  private Bit deviceBit() {
    return new Bit.OfDevice(devices.mask());
  }

  private int register() {
    return dice.below(Program.REGISTERS);
  }

  private boolean uses(Feature feature) {
    return features.contains(feature);
  }

  private boolean isFlawed() {
    return uses(Feature.FLAWS) && dice.oneIn(3);
  }
}
