package dev.dovetail.fuzz.oracle;

import dev.dovetail.hlo.Attribute;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.attribute.Frontend;
import dev.dovetail.hlo.view.AsyncOps;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** The stream of each start, by the table in docs/hangs.md. */
@SuppressWarnings("IdentityHashMapUsage") // Equal starts are not the same start.
final class StreamRules {
  private static final int COMPUTE_STREAMS = 4;

  private final HloModule module;
  private final int collectiveStreams;
  private final Map<Instruction, String> streams = new IdentityHashMap<>();
  private final Map<String, Integer> turns = new HashMap<>();
  private final Deque<Computation> unread = new ArrayDeque<>();
  private final Set<Computation> seen = new HashSet<>();

  StreamRules(HloModule module, int collectiveStreams) {
    this.module = module;
    this.collectiveStreams = collectiveStreams;
    unread.add(module.entry());
    while (!unread.isEmpty()) {
      Computation computation = unread.remove();
      var used = new BitSet();
      for (int id = 0; id < computation.size(); id++) {
        Arrays.stream(computation.operandIds(id)).forEach(used::set);
      }
      var visited = new BitSet();
      for (int id = used.nextClearBit(0); id < computation.size(); id = used.nextClearBit(id + 1)) {
        visit(computation, id, visited);
      }
    }
  }

  String of(Instruction start) {
    return streams.get(start);
  }

  static boolean isMarkedSync(Instruction start) {
    return backendConfig(start).contains("\"is_sync\":true");
  }

  static String backendConfig(Instruction instruction) {
    return instruction.attribute("backend_config").map(Attribute::value).orElse("");
  }

  private void visit(Computation computation, int id, BitSet visited) {
    if (visited.get(id)) {
      return;
    }
    visited.set(id);
    Instruction instruction = computation.instruction(id);
    instruction
        .controlPredecessors()
        .reversed()
        .forEach(name -> visit(computation, computation.idOf(name), visited));
    Arrays.stream(computation.operandIds(id))
        .forEach(operand -> visit(computation, operand, visited));
    if (instruction.opcode().isStart()) {
      streams.put(instruction, choose(instruction));
    }
    List<Computation> callees = module.callees(instruction);
    if (instruction.opcode().isControlFlow() || instruction.opcode() == Opcode.ASYNC_START) {
      (instruction.opcode() == Opcode.WHILE ? callees.reversed() : callees)
          .stream().filter(seen::add).forEach(unread::add);
    }
  }

  private String choose(Instruction start) {
    boolean communicates = Exchanges.opcode(AsyncOps.work(module, start)).isPresent();
    String kind = communicates ? "communication " : "compute ";
    Optional<Attribute> annotation = Frontend.find(start, "_xla_stream_annotation");
    if (annotation.isPresent()) {
      return kind + annotation.get().asLong();
    }
    Optional<Attribute> pipeline = Frontend.find(start, "_xla_send_recv_pipeline");
    if (pipeline.isPresent() && collectiveStreams > 1) {
      return kind + (1 + pipeline.get().asLong());
    }
    String pool = backendConfig(start).contains("SCALE_UP_FABRIC") ? "fabric " : kind;
    int turn = isMarkedSync(start) ? 0 : turns.merge(pool, 1, Integer::sum) - 1;
    return pool + turn % (communicates ? collectiveStreams : COMPUTE_STREAMS);
  }
}
