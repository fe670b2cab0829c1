package dev.dovetail.hlo;

import dev.dovetail.diagnostic.InvalidInputException;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.hlo.spelling.ShortForms;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * A whole program, which every device of a job runs. Callees precede their callers. Immutable.
 *
 * <p>Async work has one form, however it was spelled: an {@code async-start} that calls a
 * computation with the plain operation, and an {@code async-done}. Only copies, sends and receives
 * have starts of their own.
 */
public final class HloModule {
  private final String name;
  private final List<Attribute> attributes;
  private final List<DebugTable> debugTables;
  private final List<Computation> computations;
  private final Map<String, Computation> byName;
  private final Computation entry;
  private final Optional<Origin> origin;

  /**
   * A module that runs the computation named as entry.
   *
   * @throws InvalidInputException if two computations have one name
   */
  public HloModule(
      String name,
      List<Attribute> attributes,
      List<DebugTable> debugTables,
      List<Computation> computations,
      String entry) {
    this(name, attributes, debugTables, computations, entry, Optional.empty());
  }

  /** The same, with what a reader kept for a writer. */
  public HloModule(
      String name,
      List<Attribute> attributes,
      List<DebugTable> debugTables,
      List<Computation> computations,
      String entry,
      Optional<Origin> origin) {
    this.origin = origin;
    this.name = name;
    this.attributes = List.copyOf(attributes);
    this.debugTables = List.copyOf(debugTables);
    this.computations = List.copyOf(ShortForms.expand(computations));
    this.byName = HashMap.newHashMap(computations.size());
    for (Computation computation : this.computations) {
      if (byName.put(computation.name(), computation) != null) {
        throw new InvalidInputException(
            computation.instruction(0).position(),
            "there are two computations named " + computation);
      }
    }
    this.entry = computation(entry);
  }

  /** The name in the header. */
  public String name() {
    return name;
  }

  /** The header's attributes, in the order written. */
  public List<Attribute> attributes() {
    return attributes;
  }

  /** The header's attribute of that name. */
  public Optional<Attribute> attribute(String attributeName) {
    return Attribute.find(attributes, attributeName);
  }

  /** What its reader kept for a writer. */
  public Optional<Origin> origin() {
    return origin;
  }

  /** The stack-frame tables. */
  public List<DebugTable> debugTables() {
    return debugTables;
  }

  /** Every computation. */
  public List<Computation> computations() {
    return computations;
  }

  /** The computation that the program runs. */
  public Computation entry() {
    return entry;
  }

  /** The computation of that name, which must exist. */
  public Computation computation(String computationName) {
    Computation found = byName.get(computationName);
    if (found == null) {
      throw new IllegalArgumentException("there is no computation %" + computationName);
    }
    return found;
  }

  /**
   * The computations that an instruction calls, in the order of {@link
   * Instruction#calledComputations}.
   */
  public List<Computation> callees(Instruction instruction) {
    List<String> names = instruction.calledComputations();
    return switch (names.size()) {
      case 0 -> List.of();
      case 1 -> List.of(computation(names.getFirst()));
      default -> names.stream().map(this::computation).toList();
    };
  }

  /** Whether the instructions stand in the order in which they run. */
  public boolean isScheduled() {
    return Keys.IS_SCHEDULED.find(this).orElse(false);
  }

  /** The same module with a header attribute added or replaced. */
  public HloModule withAttribute(String attributeName, String value) {
    return withAttributes(Attribute.of(attributeName, value).setIn(attributes));
  }

  /** The same module with exactly these header attributes. */
  public HloModule withAttributes(List<Attribute> others) {
    return new HloModule(name, others, debugTables, computations, entry.name(), origin);
  }

  /** A module with the same header and entry name, and other computations. */
  public HloModule withComputations(List<Computation> others) {
    return new HloModule(name, attributes, debugTables, others, entry.name(), origin);
  }

  @Override
  public String toString() {
    return "HloModule " + name;
  }
}
