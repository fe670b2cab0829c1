package dev.dovetail.rewrite;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dovetail.Fixtures;
import dev.dovetail.hlo.HloModule;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SkipCopiesTest {
  @TempDir Path folder;

  private static HloModule adding(String target, String between) {
    return Fixtures.module(
        """
        a = f32[2,2] parameter(0)
        x = f32[2,2] negate(a)
        c = f32[2,2] copy(x)
        o = s32[] constant(0)
        cell = f32[1,1] constant({{5}})
        z = f32[2,2] %s
        call = (f32[2,2], s8[8]) custom-call(a, a, c), custom_call_target="%s", output_to_operand_aliasing={{0}: (2, {})}, backend_config={"gemm_backend_config":{"alpha_real":1,"beta":1,"dot_dimension_numbers":{"lhs_contracting_dimensions":["1"],"rhs_contracting_dimensions":["0"]},"epilogue":"DEFAULT"}}
        y = f32[2,2] get-tuple-element(call), index=0
        ROOT r = f32[2,2] multiply(y, z)
        """
            .formatted(between, target));
  }

  @Test
  void theProductReadsTheAddendItself() {
    Proposal proposal =
        Proposal.of(new SkipCopies(), adding("__cublas$lt$matmul", "bitcast(x)"))
            .assertSound(folder);
    assertThat(proposal.kernels()).containsExactly("negate", "custom-call", "multiply");
    assertThat(
            proposal.verdictWith(
                "custom_call_target", "output_to_operand_aliasing={{0}: (2, {})}, $0"))
        .startsWith("BUFFERS");
  }

  @Test
  void anAddendThatIsOverwrittenKeepsItsCopy() {
    Proposal.assertLeaves(
        new SkipCopies(), adding("__cublas$lt$matmul", "dynamic-update-slice(x, cell, o, o)"));
  }

  @Test
  void theOlderCallWorksOnlyInPlace() {
    Proposal.assertLeaves(new SkipCopies(), adding("__cublas$gemm", "bitcast(x)"));
  }
}
