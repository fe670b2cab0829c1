package dev.dovetail.schedule;

import dev.dovetail.hlo.Opcode;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.Communication;
import dev.dovetail.plan.Peers;
import dev.dovetail.plan.Step;
import dev.dovetail.plan.Streams;
import dev.dovetail.util.Adjacency;
import dev.dovetail.util.IntList;
import dev.dovetail.util.Permutations;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * A block as jobs on machines. Steps that take no time are folded into the edges, which halves the
 * graph. Job ids follow the block's own order wherever that is legal.
 */
final class JobGraph {
  private static final int MAX_FOLDED_EDGES = 8;

  final Block block;
  final Adjacency stepPredecessors;
  final Adjacency stepSuccessors;
  final Adjacency predecessors;
  final Adjacency successors;
  final int[] machines;
  final int machineCount;

  /** Each job's step. A start whose issue matters to others has two jobs: issue, then transfer. */
  final int[] steps;

  private final int[] jobOfStep;

  JobGraph(Block block, Adjacency stepPredecessors, Streams streams) {
    this.block = block;
    this.stepPredecessors = stepPredecessors;
    this.stepSuccessors = stepPredecessors.inverted(block.size());
    this.machineCount = 1 + streams.count();
    jobOfStep = new int[block.size()];
    int[][] awaited = new int[block.size()][];
    int[] lastJobs = new int[block.size()];
    var stepOfJob = new IntList();
    var machineOfJob = new IntList();
    var edges = new Adjacency.Builder();
    Set<Peers> hazardous = streams.collectiveStreams() > 1 ? hazardousPeers(block) : Set.of();

    for (int id : Permutations.topological(stepPredecessors, stepSuccessors, id -> id)) {
      Step step = block.step(id);
      int[] needs = needs(id, awaited);
      if (step instanceof Step.Compute compute
          && compute.isFree()
          && (needs.length <= 1 || stepSuccessors.count(id) == 1)
          && needs.length <= MAX_FOLDED_EDGES
          && !reservesMemory(step)) {
        jobOfStep[id] = -1;
        awaited[id] = needs;
        continue;
      }
      int job = stepOfJob.size();
      jobOfStep[id] = job;
      awaited[id] = new int[] {job};
      Arrays.stream(needs).forEach(need -> edges.add(job, need));
      stepOfJob.add(id);
      if (step instanceof Step.Start start && !start.isSync()) {
        if (stepSuccessors.count(id) > 1 || start.doneId() < 0) {
          machineOfJob.add(Problem.COMPUTE);
          stepOfJob.add(id);
          edges.add(job + 1, job);
        }
        boolean alone =
            streams.isTakenInTurn(start.stream())
                && start.communications().stream().anyMatch(one -> hazardous.contains(one.peers()));
        machineOfJob.add(1 + (alone ? 0 : start.stream()));
      } else if (step instanceof Step.Done(_, int startId)) {
        if (startId >= 0) {
          edges.add(job, lastJobs[startId]);
        }
        machineOfJob.add(Problem.NO_MACHINE);
      } else {
        machineOfJob.add(
            step.bypassesQueue()
                ? Problem.ALL_MACHINES
                : step instanceof Step.Compute compute && compute.isFree()
                    ? Problem.NO_MACHINE
                    : Problem.COMPUTE);
      }
      lastJobs[id] = stepOfJob.size() - 1;
    }
    steps = stepOfJob.toArray();
    machines = machineOfJob.toArray();
    predecessors = edges.build(steps.length);
    successors = predecessors.inverted(steps.length);
    pinDonesThatStartsAwait();
  }

  int size() {
    return steps.length;
  }

  /** The job that issues a step; -1 if the step is folded away. */
  int jobOf(int id) {
    return jobOfStep[id];
  }

  /** The job that does a step's work. */
  int lastJobOf(int id) {
    return jobOfStep[id] + (isIssueOnly(jobOfStep[id]) ? 1 : 0);
  }

  boolean isIssueOnly(int job) {
    return job + 1 < size() && steps[job + 1] == steps[job];
  }

  boolean isQueued(int job) {
    return machines[job] > Problem.COMPUTE;
  }

  /** The time of each job, given that of each step. */
  double[] micros(double[] stepMicros) {
    double[] micros = new double[size()];
    Arrays.setAll(micros, job -> isIssueOnly(job) ? 0 : stepMicros[steps[job]]);
    return micros;
  }

  private int[] needs(int id, int[][] awaited) {
    if (stepPredecessors.count(id) == 1) {
      return awaited[stepPredecessors.item(stepPredecessors.begin(id))];
    }
    var needs = new IntList();
    for (int predecessor : stepPredecessors.of(id)) {
      for (int job : awaited[predecessor]) {
        needs.add(job);
      }
    }
    return needs.toArray();
  }

  private static boolean reservesMemory(Step step) {
    return step.instruction().opcode() == Opcode.CUSTOM_CALL;
  }

  /** The compute stream issues every start, so it must be free between a done and such a start. */
  private void pinDonesThatStartsAwait() {
    var feedsStart = new BitSet();
    for (int job = size() - 1; job >= 0; job--) {
      if (machines[job] == Problem.NO_MACHINE
          && Arrays.stream(successors.of(job))
              .anyMatch(next -> isQueued(next) || feedsStart.get(next))) {
        if (block.step(steps[job]) instanceof Step.Done) {
          machines[job] = Problem.COMPUTE;
        } else {
          feedsStart.set(job);
        }
      }
    }
  }

  /** The groups that may not run beside some other of the block, and so share one machine here. */
  private static Set<Peers> hazardousPeers(Block block) {
    List<Peers> all =
        block.steps().stream()
            .flatMap(step -> step.communications().stream())
            .map(Communication::peers)
            .distinct()
            .toList();
    return all.stream()
        .filter(peers -> !all.stream().allMatch(peers::isSafeBeside))
        .collect(Collectors.toSet());
  }

  /** The jobs of an order of steps. */
  int[] jobsIn(int[] order) {
    var jobs = new IntList();
    for (int id : order) {
      for (int job = jobOf(id); job >= 0 && job <= lastJobOf(id); job++) {
        jobs.add(job);
      }
    }
    return jobs.toArray();
  }
}
