package dev.dovetail.explain;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.dovetail.Dovetail;
import dev.dovetail.Fixtures;
import dev.dovetail.Options;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.result.Bound;
import dev.dovetail.result.Breakdown;
import dev.dovetail.result.CollectiveGroup;
import dev.dovetail.result.ComputeUse;
import dev.dovetail.result.ComputeUse.Part;
import dev.dovetail.result.Difference;
import dev.dovetail.result.Explanation;
import dev.dovetail.result.MemoryUse;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BreakdownTest {
  private static final Pattern PLACE = Pattern.compile("@(\\S+):(\\d+)");

  private static final String STEP =
      """
      w = bf16[1024,4096] parameter(0), metadata={op_name="state[\\'w\\']"}
      x = bf16[2048,4096] parameter(1), metadata={op_name="batch"}
      all = bf16[4096,4096] all-gather(w), $ALL, dimensions={0} @jvp(net)/layer_0/convert:3
      y = bf16[2048,4096] dot(x, all), lhs_contracting_dims={1}, rhs_contracting_dims={0} @jvp(net)/layer_0/ij,jk->ik/dot_general:4
      t = bf16[2048,4096] tanh(y) @transpose(jvp(net))/while/body/checkpoint/rematted_computation/layer_1/jit(silu)/tanh:5
      g = bf16[4096,4096] dot(x, t), lhs_contracting_dims={0}, rhs_contracting_dims={0} @transpose(jvp(net))/layer_1/dot_general:4
      own = bf16[1024,4096] reduce-scatter(g), $ALL, dimensions={0}, to_apply=add @transpose(jvp(net))/layer_1/dot_general:4
      c = bf16[1024,4096] copy(own)
      ROOT new = bf16[1024,4096] subtract(w, c) @sub:9
      """;

  private static HloModule module(String entry) {
    return Fixtures.module(
        PLACE
            .matcher(entry)
            .replaceAll(
                ", metadata={op_name=\"jit(step)/$1\" source_file=\"model.py\" source_line=$2}"));
  }

  private static Breakdown of(String entry) {
    return Dovetail.explain(module(entry), Options.defaults()).breakdown();
  }

  @Test
  void computeIsToldInTheUsersTerms() {
    ComputeUse compute = of(STEP).compute();
    assertThat(compute.flop()).isEqualTo(2 * 2.0 * 2048 * 4096 * 4096);
    assertThat(compute.kinds())
        .extracting(Part::name, Part::bound)
        .containsExactly(
            tuple("matmul", Bound.ARITHMETIC),
            tuple("other", Bound.MEMORY),
            tuple("copy", Bound.MEMORY));
    assertThat(compute.kinds().getFirst().floorMicros())
        .isCloseTo(compute.flop() / 989e6, withinPercentage(1e-6));
    assertThat(compute.phases())
        .extracting(Part::name)
        .containsExactlyInAnyOrder("forward", "backward", "recomputed", "update");
    assertThat(compute.scopes()).extracting(Part::name).containsExactly("net/layer_N", "");
    assertThat(compute.lines().getFirst().name()).isEqualTo("model.py:4");
  }

  @Test
  void memoryTellsStateFromActivationsAndTemporaries() {
    assertThat(of(STEP).memory().lines())
        .extracting(MemoryUse.Part::kind, MemoryUse.Part::source)
        .contains(
            tuple(MemoryUse.Kind.STATE, "argument state"),
                tuple(MemoryUse.Kind.ACTIVATION, "argument batch"),
            tuple(MemoryUse.Kind.ACTIVATION, "model.py:4"),
                tuple(MemoryUse.Kind.TEMPORARY, "model.py:3"));
  }

  @Test
  void aStepFitsInThePoolAndNotInTheDevice() {
    long peakBytes = of(STEP).memory().peakBytes();
    assertThat(List.of(peakBytes, peakBytes - 1))
        .map(pool ->
            Dovetail.explain(module(STEP), Options.defaults().withMemoryPoolBytes(pool))
                .breakdown()
                .memory()
                .fits())
        .containsExactly(true, false);
  }

  @Test
  void collectivesHaveTheirAxisAndWhatBindsThem() {
    String entry =
        """
        x = f32[8] parameter(0)
        big = f32[100000000] parameter(1)
        a = f32[8] all-reduce(x), channel_id=1, replica_groups={{0,1},{2,3}}, use_global_device_ids=true, to_apply=add
        b = f32[8] all-reduce(a), channel_id=2, replica_groups={{0,1},{2,3}}, use_global_device_ids=true, to_apply=add
        c = f32[100000000] all-reduce(big), channel_id=3, replica_groups={{0,2},{1,3}}, use_global_device_ids=true, to_apply=add
        ROOT t = (f32[8], f32[100000000]) tuple(b, c)
        """;
    assertThat(of(entry).collectiveGroups())
        .extracting(
            CollectiveGroup::shape,
            CollectiveGroup::axis,
            CollectiveGroup::bound,
            CollectiveGroup::executions)
        .containsExactly(
            tuple("f32[100000000]", "[2]x2", Bound.BANDWIDTH, 1L),
            tuple("f32[8]", "2x[2]", Bound.LATENCY, 2L));
    var mesh = new LinkedHashMap<String, Integer>();
    mesh.put("data", 2);
    mesh.put("model", 2);
    assertThat(
            Dovetail.explain(module(entry), Options.defaults().withMesh(mesh))
                .breakdown()
                .collectiveGroups())
        .extracting(CollectiveGroup::axis)
        .containsExactly("data", "model");
  }

  @ParameterizedTest
  @ValueSource(strings = {"fsdp-32.hlo.gz", "scan-32.hlo.gz", "pipeline-4.hlo"})
  void everyBreakdownAddsUp(String example) {
    Explanation result =
        Dovetail.explain(Dovetail.read(Fixtures.EXAMPLES.resolve(example)), Options.defaults());
    ComputeUse compute = result.breakdown().compute();
    for (List<Part> parts :
        List.of(compute.kinds(), compute.scopes(), compute.phases(), compute.lines())) {
      assertThat(parts.stream().mapToDouble(Part::timeMicros).sum())
          .isCloseTo(result.analysis().prediction().computeMicros(), withinPercentage(1e-6));
      assertThat(parts).allMatch(part -> part.floorMicros() <= part.timeMicros());
    }
    MemoryUse memory = result.breakdown().memory();
    assertThat(memory.kinds().stream().mapToLong(MemoryUse.Part::bytes).sum())
        .isEqualTo(memory.liveBytes());
  }

  @Test
  void diffBlamesTheLineThatGrewThoughAllHaveMoved() {
    String moved =
        PLACE
            .matcher(
                STEP.replace("tanh(y)", "tanh(more)")
                    .replace(
                        "t = bf16",
                        "more = bf16[2048,4096] exponential(y) @jvp(net)/exp:5\nt = bf16"))
            .replaceAll(
                place -> "@" + place.group(1) + ":" + (Integer.parseInt(place.group(2)) + 1));
    Difference difference =
        Dovetail.diff(
            Dovetail.report(module(STEP), Options.defaults()),
            Dovetail.report(module(moved), Options.defaults()));
    assertThat(difference.lines())
        .extracting(Difference.TimeChange::name)
        .containsExactly("model.py:6");
    assertThat(difference.kinds()).extracting(Difference.TimeChange::name).containsExactly("other");
    assertThat(difference.lines().getFirst().addedMicros())
        .isCloseTo(
            difference.after().prediction().stepMicros()
                - difference.before().prediction().stepMicros(),
            withinPercentage(1e-6));
  }
}
