package dev.dovetail.hlo.spelling;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.dovetail.Dovetail;
import dev.dovetail.Fixtures;
import dev.dovetail.diagnostic.InvalidInputException;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.attribute.Frontend;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.hlo.proto.HloProtos;
import dev.dovetail.hlo.view.AsyncOps;
import dev.dovetail.io.InputFile;
import dev.dovetail.io.SourceText;
import dev.dovetail.load.ModuleReader;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SpellingTest {
  private static final String PAIR = "t = (f32[8], (f32[8], f32[8])) parameter(0)\n";
  private static final String X = "x = f32[8] parameter(0)\n";

  private static Instruction named(HloModule module, String name) {
    return module.entry().instruction(module.entry().idOf(name));
  }

  /** The text of a module, which must read back as itself. */
  private static String printed(HloModule module) {
    String text = Dovetail.print(module);
    assertThat(Dovetail.print(Dovetail.parse(text))).isEqualTo(text);
    return text;
  }

  private static HloModule throughProto(HloModule module) {
    return ModuleReader.read(InputFile.of("m.pb", HloProtos.write(module)), true);
  }

  private static HloModule changing(
      HloModule module, String name, UnaryOperator<Instruction> change) {
    var computations = new ArrayList<>(module.computations());
    computations.set(
        computations.indexOf(module.entry()),
        module
            .entry()
            .withInstructions(
                module.entry().instructions().stream()
                    .map(each -> each.name().equals(name) ? change.apply(each) : each)
                    .toList()));
    return module.withComputations(computations);
  }

  @Test
  void anElementWrittenAsAnOperandIsOneInstruction() {
    HloModule module =
        Fixtures.module(PAIR + "a = f32[8] add(%t#0, %t#1#1)\n b = f32[8] add(a, %t#0)");
    assertThat(Fixtures.names(module.entry()))
        .containsExactly("t", "t#0", "t#1", "t#1#1", "a", "b");
    assertThat(named(module, "t#1#1").operands()).containsExactly("t#1");
    assertThat(printed(module)).contains("add(%t#0, %t#1#1)").doesNotContain("get-tuple-element");
    assertThat(Fixtures.names(throughProto(module).entry()))
        .containsExactly("t", "t_0", "t_1", "t_1_1", "a", "b");
  }

  @Test
  void anElementThatIsNotThereIsRefused() {
    assertThatThrownBy(() -> Fixtures.module(PAIR + "a = f32[8] negate(%t#2)"))
        .hasMessageContaining("%t has no element 2");
    assertThatThrownBy(() -> Fixtures.module(PAIR + "a = f32[8] negate(%t#0#0)"))
        .hasMessageContaining("has no element 0");
    assertThatThrownBy(() -> Fixtures.module(PAIR + "a = f32[8] negate(%t#-1)"))
        .isInstanceOf(InvalidInputException.class);
  }

  @Test
  void anElementGetsALineOnceItSaysMore() {
    HloModule module = Fixtures.module(PAIR + "a = f32[8] negate(%t#1#0)\n b = f32[8] negate(a)");
    assertThat(printed(changing(module, "b", b -> b.withControlPredecessors(List.of("t#1")))))
        .contains(
            "%t_1 = (f32[8], f32[8]) get-tuple-element(%t), index=1",
            "negate(%t_1#0)", "control-predecessors={%t_1}");
  }

  @Test
  void anElementIsSpelledAfterItsPresentTuple() {
    HloModule module =
        Fixtures.module(
            X + "t = (f32[8]) tuple(x)\n u = (f32[8]) tuple(x)\n a = f32[8] add(%t#0, %u#0)");
    String text = printed(changing(module, "t#0", element -> element.withOperands(List.of("u"))));
    assertThat(text).doesNotContain("%t#0").contains("%u#0");
  }

  @Test
  void aControlEdgeToAnOmittedLineIsDroppedOnlyInSuchADump() {
    String edge = ", control-predecessors={%get-tuple-element.3, %a}";
    HloModule module =
        Fixtures.module(PAIR + "a = f32[8] negate(%t#0)\n b = f32[8] negate(a)" + edge);
    assertThat(named(module, "b").controlPredecessors()).containsExactly("a");
    assertThatThrownBy(
            () -> Fixtures.module(X + "a = f32[8] negate(x)\n b = f32[8] negate(a)" + edge))
        .hasMessageContaining("%get-tuple-element.3 is not defined");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "f32[8] all-reduce-start(%x), to_apply=%add|f32[8] all-reduce-done(%s)",
        "(f32[8], f32[8]) all-gather-start(%x), dimensions={0}|f32[8] all-gather-done(%s)",
        "(f32[8], f32[8], u32[], u32[]) collective-permute-start(%x),"
            + " source_target_pairs={{0,0}}|f32[8] collective-permute-done(%s)",
        "((f32[8]), f32[8]) all-to-all-start(%x), dimensions={0}|f32[8] all-to-all-done(%s)"
      })
  void aShortFormIsGeneralWithinAndPrintsAsItWasWritten(String lines) {
    String start = "%s = " + lines.substring(0, lines.indexOf('|')) + "\n";
    String done = "%d = " + lines.substring(lines.indexOf('|') + 1) + "\n";
    HloModule module = Fixtures.module(X + start + done);
    assertThat(named(module, "s").opcodeText()).isEqualTo("async-start");
    assertThat(named(module, "d").opcodeText()).isEqualTo("async-done");
    assertThat(start).contains(AsyncOps.work(module, named(module, "s")).opcodeText() + "-start");
    assertThat(printed(module)).contains(start, done).doesNotContain("async");
    assertThat(named(throughProto(module), "s").opcodeText()).isEqualTo("async-start");
  }

  @Test
  void aDedicatedReductionIsInPlace() {
    HloModule module =
        Fixtures.module(
            X
                + "s = (f32[8], f32[8]) all-reduce-start(x, x), $ALL, to_apply=add\n"
                + " d = (f32[8], f32[8]) all-reduce-done(s)");
    assertThat(Keys.OUTPUT_TO_OPERAND_ALIASING.of(named(module, "s")))
        .isEqualTo("{{1,0}: (0, {}), {1,1}: (1, {})}");
    assertThat(printed(module)).doesNotContain("output_to_operand_aliasing");
  }

  @Test
  void theShorthandThatXlaCannotReadIsWrittenInFull() {
    HloModule module =
        Fixtures.module(
            X
                + "s = ((f32[8]), f32[8]) all-reduce-start(x), $ALL, to_apply=add,"
                + " frontend_attributes={of=\"work\"}, output_to_operand_aliasing={{1}: (0, {})},"
                + " frontend_attributes={of=\"start\"}\n"
                + "d = f32[8] all-reduce-done(s)");
    for (HloModule each : List.of(module, Dovetail.parse(printed(module)), throughProto(module))) {
      Instruction start = named(each, "s");
      Instruction work = AsyncOps.work(each, start);
      assertThat(start.attribute("output_to_operand_aliasing")).isPresent();
      assertThat(work.attribute("output_to_operand_aliasing")).isEmpty();
      assertThat(Frontend.find(start, "of").orElseThrow().value()).isEqualTo("start");
      assertThat(Frontend.find(work, "of").orElseThrow().value()).isEqualTo("work");
    }
    assertThat(printed(module)).contains("async-start(%x)", "async-done(%s)", "ROOT %s.plain = ");
  }

  @Test
  void aChangedStartKeepsItsFormWhileThatCanSayIt() {
    HloModule module =
        Fixtures.module(
            X
                + "s = f32[8] all-reduce-start(x), $ALL, to_apply=add\n"
                + " d = f32[8] all-reduce-done(s)");
    assertThat(printed(changing(module, "s", start -> start.withControlPredecessors(List.of("x")))))
        .contains("all-reduce-start(%x)", "to_apply=%add, control-predecessors={%x}");
    assertThat(
            printed(
                changing(
                    module,
                    "s",
                    start -> start.withAttributes(List.of(Keys.CALLS.required(start))))))
        .contains("async-start(%x)", "async-done(%s)");
  }

  @Test
  void shorthandMayPassABarrierOrBindAnOperandLate() {
    String barrier =
        """
        s = ((f32[8]), f32[8]) negate-start(x)
        b = ((f32[8]), f32[8]) opt-barrier(s)
        d = f32[8] negate-done(b)
        """;
    String late =
        """
        s = ((f32[8]), f32[8]) add-start(x)
        u = ((f32[8], f32[8]), f32[8]) add-update(s, x)
        d = f32[8] add-done(u)
        """;
    for (String lines : List.of(barrier, late)) {
      HloModule module =
          ModuleReader.read(SourceText.of("m", "ENTRY e {\n" + X + lines + "}"), false);
      Instruction work = AsyncOps.work(module, named(module, "s"));
      assertThat(work.operands()).hasSize(work.opcode() == Opcode.ADD ? 2 : 1);
      assertThat(named(module, "d").opcodeText()).isEqualTo("async-done");
      assertThat(Dovetail.print(module))
          .contains(work.opcode() == Opcode.ADD ? "async-done" : "negate-done");
    }
  }

  @Test
  void bothTextsOfCurrentXlaPrintBackAndPassThroughProtos() throws IOException {
    for (Path file :
        Fixtures.files(
            Fixtures.shared("cases/current"), "(as_text\\.hlo|.*optimizations\\.txt)\\.gz")) {
      HloModule module = Dovetail.read(file);
      if (!printed(module).contains("{...}")) {
        assertThat(throughProto(module).entry().size())
            .as("%s", file)
            .isEqualTo(module.entry().size());
      }
    }
  }
}
