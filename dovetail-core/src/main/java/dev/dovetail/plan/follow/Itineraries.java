package dev.dovetail.plan.follow;

import dev.dovetail.hlo.Instruction;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.Plan;
import dev.dovetail.util.Permutations;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;

/** What each device of a job does. Devices that behave alike are followed once. */
public final class Itineraries {
  private final List<List<Event>> byDevice;
  private final List<Event.Issue> issues;
  private final int distinctCount;
  private final Symmetry symmetry;

  private Itineraries(List<List<Event>> byDevice, boolean usesSymmetry) {
    this.byDevice = byDevice;
    var numbers = new IdentityHashMap<List<Event>, Integer>();
    var distinct = new ArrayList<List<Event>>();
    int[] colours = new int[byDevice.size()];
    for (int device = 0; device < colours.length; device++) {
      colours[device] = numbers.computeIfAbsent(byDevice.get(device), _ -> numbers.size());
      if (colours[device] == distinct.size()) {
        distinct.add(byDevice.get(device));
      }
    }
    distinctCount = distinct.size();
    issues = distinct.stream().flatMap(Events::issues).distinct().toList();
    symmetry =
        Symmetry.of(
            usesSymmetry ? colours : Permutations.identity(colours.length),
            issues.stream().map(Event.Issue::operation).toList());
  }

  /**
   * Each device's communication. Control flow that data decides is tried in every way.
   *
   * @param plans one, or those of a job's processes, which share its devices evenly in order
   * @param outOfLockstep the collectives whose devices meet in different executions, and so need
   *     not agree on the result of any one
   */
  public static Itineraries matching(
      List<Plan> plans, Marks marks, Set<Instruction> outOfLockstep) {
    int share = plans.getFirst().grid().deviceCount() / plans.size();
    var byDevice = new ArrayList<List<Event>>();
    for (Plan plan : plans) {
      byDevice.addAll(
          follow(Guide.forMatching(plan, marks, outOfLockstep), byDevice.size(), share));
    }
    return new Itineraries(byDevice, true);
  }

  /** Each device's work. Where data decides, it takes the slowest branch, or one iteration. */
  public static Itineraries timed(Plan plan, ToDoubleFunction<Block> branchMicros) {
    var guide = Guide.forTiming(plan, branchMicros);
    return new Itineraries(follow(guide, 0, plan.grid().deviceCount()), true);
  }

  /** Equal itineraries come back as one object. */
  static List<List<Event>> follow(Guide guide, int firstDevice, int deviceCount) {
    Agreement sameWay = guide.sameWay();
    var byWay = new HashMap<Integer, List<Event>>();
    var distinct = new HashMap<List<Event>, List<Event>>();
    var byDevice = new ArrayList<List<Event>>();
    long budget = Follower.BUDGET;
    for (int device = firstDevice; device < firstDevice + deviceCount; device++) {
      List<Event> itinerary = byWay.get(sameWay.setOf(device));
      if (itinerary == null) {
        var follower = new Follower(guide, device, budget);
        itinerary = distinct.computeIfAbsent(follower.itinerary(), Function.identity());
        budget = follower.budget();
        byWay.put(sameWay.setOf(device), itinerary);
      }
      byDevice.add(itinerary);
    }
    return byDevice;
  }

  /** The same itineraries with every device standing only for itself. */
  Itineraries withoutSymmetry() {
    return new Itineraries(byDevice, false);
  }

  public Symmetry symmetry() {
    return symmetry;
  }

  public List<Event> of(int device) {
    return byDevice.get(device);
  }

  /** Every issue that some device makes, once. */
  public List<Event.Issue> issues() {
    return issues;
  }

  /** Whether all devices take the same way, although not all need take part in each operation. */
  public boolean areAllTheSame() {
    return distinctCount == 1;
  }
}
