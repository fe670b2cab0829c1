package dev.dovetail.hlo.edit;

import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.view.Effects;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * Changes one computation. Instructions go by name, and keep their order, which in a scheduled
 * module is the order in which they run. Each must stand after all that it needs.
 */
public final class ComputationEditor {
  private final ModuleEditor module;
  private final Computation original;
  private final Map<String, Link> links;
  private final Link ends;
  private Link root;
  private Computation latest;

  /** Whether there have been edits since the latest result. */
  private boolean changed;

  /** A ring, so that an edit costs the same anywhere. Users point at links, and not at names. */
  private static final class Link {
    final Instruction instruction;
    final List<Link> operands;
    List<Link> awaited;

    /** Only set while dead code is being removed. */
    boolean isLive;

    Link previous = this;
    Link next = this;

    /** What has taken its place; itself while it stands. */
    Link successor = this;

    Link(Instruction instruction, List<Link> operands, List<Link> awaited) {
      this.instruction = instruction;
      this.operands = operands;
      this.awaited = awaited;
    }

    Link current() {
      Link link = this;
      while (!link.successor.equals(link)) {
        link = link.successor;
      }
      return link;
    }

    Instruction resolved() {
      List<String> taken = names(operands);
      List<String> control = names(awaited);
      Instruction renamed =
          taken.equals(instruction.operands()) ? instruction : instruction.withOperands(taken);
      return control.equals(instruction.controlPredecessors())
          ? renamed
          : renamed.withControlPredecessors(control);
    }

    private static List<String> names(List<Link> links) {
      var names = new String[links.size()];
      Arrays.setAll(names, i -> links.get(i).current().instruction.name());
      return List.of(names);
    }
  }

  ComputationEditor(ModuleEditor module, Computation original) {
    this.module = module;
    this.original = original;
    latest = original;
    links = HashMap.newHashMap(original.size());
    ends = new Link(original.root(), List.of(), List.of());
    original.instructions().forEach(instruction -> link(instruction, ends));
    root = linkOf(original.root().name());
    changed = false;
  }

  /** The instruction that has a name, or has taken the place of the one that had it. */
  public Instruction get(String name) {
    return linkOf(name).resolved();
  }

  public List<Instruction> instructions() {
    var all = new ArrayList<Instruction>(links.size());
    for (Link link = ends.next; !link.equals(ends); link = link.next) {
      all.add(link.resolved());
    }
    return all;
  }

  public Instruction root() {
    return root.current().resolved();
  }

  /** Makes an instruction the result, and puts it last if it is new. */
  public void setRoot(Instruction result) {
    root = links.containsKey(result.name()) ? linkOf(result.name()) : link(result, ends);
    changed = true;
  }

  public void insertBefore(String anchor, List<Instruction> instructions) {
    Link next = linkOf(anchor);
    instructions.forEach(instruction -> link(instruction, next));
  }

  public void insertAfter(String anchor, List<Instruction> instructions) {
    Link next = linkOf(anchor).next;
    instructions.forEach(instruction -> link(instruction, next));
  }

  /**
   * Puts instructions in the place of one, and gives its users the last of them. Any of them may
   * take its name, which otherwise comes to mean the last.
   */
  public void replace(String name, List<Instruction> instructions) {
    Link old = unlink(name);
    links.remove(old.instruction.name());
    instructions.forEach(instruction -> old.successor = link(instruction, old.next));
    links.putIfAbsent(old.instruction.name(), old);
  }

  /** Puts an instruction in the place of its namesake. */
  public void update(Instruction instruction) {
    replace(instruction.name(), List.of(instruction));
  }

  /** Removes an instruction, and gives its users another. */
  public void replaceWithExisting(String name, String other) {
    Link successor = linkOf(other);
    unlink(name).successor = successor;
  }

  /**
   * Copies, from any computation, all that some results need. The copies have names of their own,
   * and so have the computations that they run.
   *
   * @param inputs where the slice ends: what stands here for each of these instructions
   * @return what stands here for each instruction of the slice
   */
  public Map<String, String> cloneSlice(
      Computation source, List<String> results, Map<String, String> inputs, String before) {
    var needed = new BitSet();
    results.forEach(result -> needed.set(source.idOf(result)));
    for (int id = needed.length() - 1; id >= 0; id = needed.previousSetBit(id - 1)) {
      if (!inputs.containsKey(source.instruction(id).name())) {
        IntStream.of(source.operandIds(id)).forEach(needed::set);
      }
    }
    var names = new HashMap<>(inputs);
    for (Instruction instruction : needed.stream().mapToObj(source::instruction).toList()) {
      if (!inputs.containsKey(instruction.name())) {
        if (instruction.opcode() == Opcode.PARAMETER) {
          throw new IllegalArgumentException("the slice needs an input for " + instruction);
        }
        insertBefore(before, List.of(module.copy(instruction, names)));
      }
    }
    return names;
  }

  /**
   * Drops what neither the result nor a side effect needs. That includes collectives, which only
   * the gate can tell to be safe.
   */
  public void removeDeadCode() {
    root.current().isLive = true;
    for (Link link = ends.previous; !link.equals(ends); link = link.previous) {
      if (link.isLive || link.instruction.opcode() == Opcode.PARAMETER || hasSideEffect(link)) {
        link.isLive = true;
        for (Link operand : link.operands) {
          operand.current().isLive = true;
        }
        for (Link awaited : link.awaited) {
          awaited.current().isLive |= Effects.isSpacer(awaited.current().instruction);
        }
      }
    }
    var dead = new HashSet<Link>();
    for (Link link = ends.next; !link.equals(ends); link = link.next) {
      if (!link.isLive) {
        dead.add(link);
        links.remove(link.instruction.name());
        unlink(link);
      } else if (link.awaited.stream().map(Link::current).anyMatch(dead::contains)) {
        link.awaited = living(link.awaited, dead);
      }
      link.isLive = false;
    }
  }

  /**
   * A done has the effects of its start. One that takes that in a roundabout way is taken to have
   * some.
   */
  private boolean hasSideEffect(Link link) {
    if (link.instruction.opcode() != Opcode.ASYNC_DONE) {
      return module.hasSideEffect(link.instruction);
    }
    Instruction start = link.operands.getFirst().current().instruction;
    return !start.opcode().isStart() || module.hasSideEffect(start);
  }

  /** What waited for a dead instruction still waits for all that that one did. */
  private static List<Link> living(List<Link> awaited, Set<Link> dead) {
    var found = new ArrayList<Link>();
    var seen = new HashSet<Link>();
    for (var unread = new ArrayDeque<>(awaited); !unread.isEmpty(); ) {
      Link link = unread.remove().current();
      if (!seen.add(link)) {
        continue;
      }
      if (dead.contains(link)) {
        unread.addAll(link.operands);
        unread.addAll(link.awaited);
      } else {
        found.add(link);
      }
    }
    return found;
  }

  Computation result() {
    if (changed) {
      latest = original.withInstructions(instructions(), root().name());
      changed = false;
    }
    return latest;
  }

  private Link linkOf(String name) {
    Link link = links.get(name);
    if (link == null) {
      throw new IllegalArgumentException(original + " has no instruction %" + name);
    }
    return link.current();
  }

  private List<Link> linksOf(List<String> names) {
    var found = new Link[names.size()];
    Arrays.setAll(found, i -> linkOf(names.get(i)));
    return List.of(found);
  }

  private Link link(Instruction instruction, Link next) {
    var link =
        new Link(
            instruction,
            linksOf(instruction.operands()),
            linksOf(instruction.controlPredecessors()));
    Link namesake = links.put(instruction.name(), link);
    if (namesake != null && namesake.successor.equals(namesake)) {
      throw new IllegalArgumentException(
          original + " has an instruction " + instruction + " already");
    }
    link.previous = next.previous;
    link.next = next;
    link.previous.next = link;
    next.previous = link;
    changed = true;
    return link;
  }

  private Link unlink(String name) {
    return unlink(linkOf(name));
  }

  private Link unlink(Link link) {
    link.previous.next = link.next;
    link.next.previous = link.previous;
    changed = true;
    return link;
  }
}
