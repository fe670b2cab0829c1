package dev.dovetail.hlo.edit;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.dovetail.hlo.Attribute;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.hlo.spelling.Renaming;
import dev.dovetail.hlo.view.Effects;
import dev.dovetail.hlo.view.NameSupply;
import dev.dovetail.util.Lazy;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** Collects changes to a module. What is left alone stays the same object in the result. */
public final class ModuleEditor {
  private final HloModule original;
  private final Supplier<NameSupply> names;
  private final Map<String, Computation> added = new HashMap<>();
  private final Map<String, ComputationEditor> editors = new HashMap<>();

  public ModuleEditor(HloModule original) {
    this.original = original;
    names = new Lazy<>(() -> NameSupply.of(original));
  }

  /** The module as it was given. */
  public HloModule original() {
    return original;
  }

  /** The stem itself if nothing in the module has that name, else the stem with a number. */
  public String freshName(String stem) {
    return names.get().fresh(stem);
  }

  /** The one editor of a computation. */
  public ComputationEditor edit(String computation) {
    return editors.computeIfAbsent(
        computation, _ -> new ComputationEditor(this, unedited(computation)));
  }

  /** Adds a computation, which the result holds if anything calls it. */
  public void add(Computation computation) {
    added.put(computation.name(), computation);
  }

  /** Adds a computation that takes after another, and returns its name. */
  public String addLike(Computation model, List<Instruction> instructions, String root) {
    var made = new Computation(freshName(model.name()), instructions, root, model.attributes());
    add(made);
    return made.name();
  }

  /** Gives a loop's state one more element; see {@link StateElement}. */
  public StateElement extendState(String caller, String loop, String initial) {
    return new StateElement(this, edit(caller), loop, initial);
  }

  /** The module, with callees ahead of their callers and without those that have lost them all. */
  public HloModule result() {
    var called = new HashSet<String>();
    for (Computation computation : original.computations()) {
      called.addAll(computation.calledComputations());
    }
    var reached = new LinkedHashMap<String, Computation>();
    original.computations().stream()
        .map(Computation::name)
        .filter(name -> !called.contains(name))
        .forEach(name -> collect(name, this::current, reached));
    var ordered = new LinkedHashMap<String, Computation>();
    original.computations().stream()
        .map(Computation::name)
        .filter(reached::containsKey)
        .forEach(name -> collect(name, callee -> requireNonNull(reached.get(callee)), ordered));
    return original.withComputations(List.copyOf(ordered.values()));
  }

  private static void collect(
      String name, Function<String, Computation> byName, Map<String, Computation> into) {
    if (!into.containsKey(name)) {
      Computation computation = byName.apply(name);
      for (String callee : computation.calledComputations()) {
        collect(callee, byName, into);
      }
      into.put(name, computation);
    }
  }

  /**
   * An instruction under a new name, which is noted among the names of its operands' copies. Only a
   * reducer or a comparator may have several callers, so other callees are copied too.
   */
  Instruction copy(Instruction instruction, Map<String, String> copies) {
    copies.put(instruction.name(), freshName(instruction.name()));
    Instruction copy =
        Renaming.uses(
                instruction.withControlPredecessors(
                    instruction.controlPredecessors().stream()
                        .filter(copies::containsKey)
                        .toList()),
                copies)
            .withName(requireNonNull(copies.get(instruction.name())));
    return instruction.opcode().isControlFlow() || Keys.CALLS.isIn(instruction)
        ? withOwnCallees(copy)
        : copy;
  }

  Instruction withOwnCallees(Instruction caller) {
    return withCallees(caller, this::copyComputation);
  }

  /** An instruction that calls other computations in the place of its own. */
  public static Instruction withCallees(Instruction caller, UnaryOperator<String> replacement) {
    Instruction changed = caller;
    for (Attribute attribute : caller.attributes()) {
      if (Instruction.namesComputations(attribute.name())) {
        String others =
            attribute.asNames().stream().map(replacement).collect(joining(", %", "%", ""));
        changed =
            changed.withAttribute(
                attribute.name(), attribute.value().startsWith("{") ? "{" + others + "}" : others);
      }
    }
    return changed;
  }

  /** How many instructions name a computation now. */
  long callerCount(String callee) {
    return Stream.concat(
            original.computations().stream().map(Computation::name), added.keySet().stream())
        .flatMap(name -> current(name).calledComputations().stream())
        .filter(callee::equals)
        .count();
  }

  boolean hasSideEffect(Instruction instruction) {
    return Effects.hasSideEffect(instruction)
        || instruction.calledComputations().stream()
            .flatMap(callee -> current(callee).instructions().stream())
            .anyMatch(this::hasSideEffect);
  }

  private String copyComputation(String name) {
    Computation source = current(name);
    var copies = new HashMap<String, String>();
    List<Instruction> instructions =
        source.instructions().stream().map(each -> copy(each, copies)).toList();
    return addLike(source, instructions, instructions.get(source.rootId()).name());
  }

  private Computation current(String name) {
    ComputationEditor editor = editors.get(name);
    return editor == null ? unedited(name) : editor.result();
  }

  private Computation unedited(String name) {
    Computation computation = added.get(name);
    return computation == null ? original.computation(name) : computation;
  }
}
