package dev.dovetail.report;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.result.CollectiveTime;
import dev.dovetail.simulate.ThunkRef;
import dev.dovetail.util.PlainText;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Every instruction of a plan as the page lists it: an {@code Operation} in {@code
 * page/types.d.ts}.
 */
final class PageOperations {
  private final Subject subject;
  private final List<ThunkRef> sites;
  private final IdentityHashMap<Instruction, Integer> indices = new IdentityHashMap<>();
  private final Map<List<String>, ThunkRef> byName = new HashMap<>();

  record Listed(
      @JsonUnwrapped Descriptions.Operation operation,
      @Nullable String absence,
      @Nullable Integer host,
      @Nullable List<String> parts) {}

  PageOperations(Subject subject) {
    this.subject = subject;
    sites = ThunkRef.all(subject.plan()).toList();
    for (int index = 0; index < sites.size(); index++) {
      ThunkRef site = sites.get(index);
      Instruction instruction = site.block().computation().instruction(site.id());
      indices.put(instruction, index);
      byName.put(List.of(site.block().computation().name(), instruction.name()), site);
    }
  }

  int indexOf(Instruction instruction) {
    return Objects.requireNonNull(indices.get(instruction));
  }

  int indexOf(ThunkRef site) {
    return indexOf(site.block().computation().instruction(site.id()));
  }

  int indexOf(CollectiveTime collective) {
    return indexOf(
        Objects.requireNonNull(byName.get(List.of(collective.computation(), collective.name()))));
  }

  List<Listed> list() {
    var descriptions = new Descriptions(subject);
    var absences = new Absences(subject);
    var named = new HashSet<Computation>();
    subject.plan().blocks().forEach(block -> named.add(block.computation()));
    var listed = new ArrayList<Listed>();
    for (ThunkRef site : sites) {
      Optional<Absences.Absence> absence = absences.of(site);
      var parts = new ArrayList<String>();
      addParts(site.thunk().instruction(), named, parts);
      listed.add(
          new Listed(
              descriptions.of(site),
              absence.map(one -> one.reason().text()).orElse(null),
              absence.flatMap(Absences.Absence::host).map(this::indexOf).orElse(null),
              parts.isEmpty() ? null : parts));
    }
    return listed;
  }

  /** What is fused or wrapped in an instruction. A computation is named for its first caller. */
  private void addParts(Instruction caller, Set<Computation> named, List<String> parts) {
    for (Computation callee : subject.plan().module().callees(caller)) {
      if (named.add(callee)) {
        for (Instruction part : callee.instructions()) {
          parts.add(PlainText.oneLine(part.name()));
          addParts(part, named, parts);
        }
      }
    }
  }
}
