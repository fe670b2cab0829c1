package dev.dovetail.hlo.proto;

import static dev.dovetail.hlo.proto.Protos.changing;
import static dev.dovetail.hlo.proto.Protos.computation;
import static dev.dovetail.hlo.proto.Protos.instruction;
import static dev.dovetail.hlo.proto.Protos.loop;
import static dev.dovetail.hlo.proto.Protos.read;
import static dev.dovetail.hlo.proto.Protos.replacing;
import static dev.dovetail.hlo.proto.Protos.unverified;
import static dev.dovetail.hlo.proto.Protos.written;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnknownFieldSet;
import dev.dovetail.Dovetail;
import dev.dovetail.Fixtures;
import dev.dovetail.Options;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.ElementType;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.attribute.BackendConfig;
import dev.dovetail.hlo.literal.Scalars;
import dev.dovetail.hlo.proto.schema.InstructionProto;
import dev.dovetail.hlo.proto.schema.ModuleProto;
import dev.dovetail.hlo.proto.schema.PayloadProto;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class RoundTripTest {
  private static final UnknownFieldSet FUTURE =
      UnknownFieldSet.newBuilder()
          .addField(900, UnknownFieldSet.Field.newBuilder().addVarint(7).build())
          .build();

  static Stream<String> attributes() throws IOException {
    return Files.readAllLines(Protos.FOLDER.resolve("attributes.txt")).stream()
        .filter(line -> !line.isEmpty() && !line.startsWith("//"));
  }

  private static Set<String> blocks(String text) {
    return Stream.of(text.split("\n\n+", -1)).collect(Collectors.toSet());
  }

  @ParameterizedTest
  @ValueSource(strings = {"current.pb", "earlier.pb"})
  void aProtoReadsAsItsTextDoes(String name) throws IOException {
    assertThat(blocks(Dovetail.print(Dovetail.read(Protos.FOLDER.resolve(name)))))
        .isEqualTo(blocks(Files.readString(Protos.FOLDER.resolve("loop.hlo"))));
  }

  @ParameterizedTest
  @ValueSource(strings = {"current.pb", "earlier.pb"})
  void nothingChangesButTheIdThatDiffersBetweenHosts(String name) {
    ModuleProto given = Protos.parse(Protos.bytes(name));
    assertThat(written(read(given))).isEqualTo(given.toBuilder().clearId().build());
  }

  @Test
  void aDumpsProtoGivesItsSizeItsFramesAndItsSchedule() {
    HloModule fromProto = Dovetail.read(Protos.FOLDER.resolve("dump.pb"));
    HloModule fromText = Dovetail.read(Protos.FOLDER.resolve("dump.hlo"));
    assertThat(fromProto.attribute("num_partitions").orElseThrow().asLong()).isEqualTo(4);
    assertThat(fromProto.debugTables()).hasToString(fromText.debugTables().toString());
    assertThat(Fixtures.names(fromProto.entry())).isEqualTo(Fixtures.names(fromText.entry()));
    assertThat(Dovetail.print(read(written(fromProto)))).isEqualTo(Dovetail.print(fromProto));
  }

  @ParameterizedTest
  @MethodSource("attributes")
  void everyAttributeComesBackAsItWasWritten(String line) {
    HloModule module =
        unverified(
            "HloModule m\n"
                + Fixtures.ADD
                + "neg { d = f32[4]{0} parameter(0) ROOT e = f32[4]{0} negate(d) }\n"
                + "ENTRY main { p = f32[4]{0} parameter(0) m = f32[4,4]{1,0} parameter(1)"
                + " z = f32[] constant(0) t = token[] after-all()\n"
                + line
                + "\n}");
    assertThat(Dovetail.print(read(written(module))).lines().skip(1))
        .containsExactlyElementsOf(Dovetail.print(module).lines().skip(1).toList());
  }

  @Test
  void aHeaderComesBackWithWhatXlaKeepsElsewhere() {
    String header =
        "HloModule m, is_scheduled=true, input_output_alias={ {}: (0, {}, must-alias) },"
            + " buffer_donor={ (1, {}) }, entry_computation_layout={(f32[2,2]{0,1},"
            + " s32[])->f32[2,2]{1,0}}, allow_spmd_sharding_propagation_to_output={true},"
            + " replica_count=2, num_partitions=4, frontend_attributes={a=\"b\"}\n";
    HloModule module =
        unverified(header + "ENTRY e { b = s32[] parameter(1) a = f32[2,2] parameter(0) }");
    assertThat(Dovetail.print(read(written(module)))).startsWith(header);
  }

  @Test
  void unknownFieldsAndOpcodesSurviveAChange() {
    ModuleProto.Builder future =
        changing(
                loop(),
                "next",
                next ->
                    next.setOpcode("frobnicate")
                        .setChannelId(5)
                        .setDelta(9)
                        .setUnknownFields(FUTURE))
            .toBuilder()
            .setUnknownFields(FUTURE);
    future.getComputationsBuilder(0).setUnknownFields(FUTURE);
    ModuleProto back =
        written(
            replacing(
                read(future.build()).withAttribute("num_partitions", "4"),
                "next",
                next ->
                    List.of(
                        next.withOperands(List.of("one", "i")).withAttribute("channel_id", "6"))));
    assertThat(instruction(back, "next"))
        .isEqualTo(
            instruction(future.build(), "next").toBuilder()
                .setChannelId(6)
                .setOperandIds(0, instruction(back, "one").getId())
                .setOperandIds(1, instruction(back, "i").getId())
                .build());
    assertThat(back.getUnknownFields()).isEqualTo(FUTURE);
    assertThat(back.getComputations(0).getUnknownFields()).isEqualTo(FUTURE);
  }

  @Test
  void anUnknownPairOfStartAndDoneKeepsItsOpcodes() {
    ModuleProto future =
        changing(
            changing(
                loop(),
                "start",
                start ->
                    start
                        .setOpcode("frob-start")
                        .setShape(instruction(loop(), "state").getShape())),
            "done",
            done -> done.setOpcode("frob-done"));
    assertThat(written(read(future)).getComputationsList()).isEqualTo(future.getComputationsList());
  }

  @Test
  void aNewOrderChangesOnlyTheSchedule() {
    HloModule module = read(loop());
    int[] counterFirst = {0, 5, 6, 7, 1, 2, 3, 4, 8};
    HloModule reordered =
        module.withComputations(
            module.computations().stream()
                .map(each -> each.name().equals("body") ? each.reordered(counterFirst) : each)
                .toList());
    ModuleProto back = written(reordered);
    assertThat(back.getComputationsList()).isEqualTo(loop().getComputationsList());
    assertThat(Dovetail.print(read(back))).isEqualTo(Dovetail.print(reordered));
  }

  @Test
  void aRemovedAttributeIsCleared() {
    HloModule module = read(loop());
    ModuleProto back =
        written(
            replacing(module, "start", start -> List.of(BackendConfig.withoutSync(start)))
                .withAttributes(List.of()));
    assertThat(instruction(back, "start").getBackendConfig().toStringUtf8())
        .contains("\"is_sync\":false");
    assertThat(back.hasSchedule()).isFalse();
    assertThat(back.getAliases().getEntriesList()).isEmpty();
    assertThat(back.getFrontend().getFrontendAttributesMap()).isEmpty();
    assertThat(back.getSignature().getParametersCount()).isOne();
  }

  @Test
  void aClonedFusionGetsAnIdAndAComputationOfItsOwn() {
    ModuleProto back =
        written(
            replacing(
                read(loop()),
                "negated",
                fusion ->
                    List.of(fusion.withName("early"), fusion.withOperands(List.of("early")))));
    InstructionProto early = instruction(back, "early");
    InstructionProto late = instruction(back, "negated");
    assertThat(late.getOperandIdsList()).containsExactly(early.getId());
    assertThat(late.getId() >> 32).isEqualTo(computation(back, "body").getId());
    assertThat(late.getCalleeIds(0)).isNotEqualTo(early.getCalleeIds(0));
    assertThat(back.getSchedule().getSequencesMap())
        .doesNotContainKeys(early.getCalleeIds(0), late.getCalleeIds(0));
    List<InstructionProto> all =
        back.getComputationsList().stream()
            .flatMap(each -> each.getInstructionsList().stream())
            .toList();
    assertThat(all).extracting(InstructionProto::getId).doesNotHaveDuplicates();
    assertThat(all).extracting(InstructionProto::getName).doesNotHaveDuplicates();
    Dovetail.verify(read(back));
  }

  @Test
  void aMovedInstructionTakesItsFieldsAlong() {
    HloModule module = read(changing(loop(), "one", one -> one.setUnknownFields(FUTURE)));
    Computation body = module.computation("body");
    Instruction moved = body.instruction(body.idOf("one")).withName("moved");
    ModuleProto back =
        written(
            replacing(
                module,
                "zero",
                zero -> List.of(moved, zero.withControlPredecessors(List.of("moved")))));
    assertThat(instruction(back, "moved").getUnknownFields()).isEqualTo(FUTURE);
    assertThat(instruction(back, "moved").getId() >> 32).isEqualTo(back.getEntryId());
    assertThat(instruction(back, "zero").getId()).isEqualTo(instruction(loop(), "zero").getId());
    assertThat(read(back).entry().instruction(2).controlPredecessors()).containsExactly("moved");
  }

  @Test
  void aStartThatItsOpcodeCannotSpellGetsAScheduledWrapper() {
    HloModule outOfPlace =
        replacing(
            read(loop()),
            "start",
            start ->
                List.of(
                    start.withAttributes(
                        start.attributes().stream()
                            .filter(each -> !each.name().endsWith("aliasing"))
                            .toList())));
    ModuleProto back = written(outOfPlace);
    assertThat(instruction(back, "start").getOpcode()).isEqualTo("async-start");
    assertThat(instruction(back, "done").getOpcode()).isEqualTo("async-done");
    assertThat(back.getSchedule().getSequencesMap())
        .containsKey(instruction(back, "start").getCalleeIds(0));
  }

  @Test
  void aConfigInThePayloadsReachesTheInstruction() {
    ModuleProto given =
        changing(
                loop(),
                "negated",
                each -> each.setBackendConfigPayload(PayloadProto.newBuilder().setId(0)))
            .toBuilder()
            .addPayloads(ByteString.copyFromUtf8("{\"a\":1}"))
            .build();
    assertThat(Dovetail.print(read(written(read(given)))))
        .contains("calls=%fused, backend_config={\"a\":1}");
  }

  @Test
  void theOrderOfAMapDoesNotReachTheBytes() {
    ModuleProto.Builder one = loop().toBuilder();
    ModuleProto.Builder other = loop().toBuilder().setId(77);
    one.getFrontendBuilder().putFrontendAttributes("a", "1").putFrontendAttributes("b", "2");
    other.getFrontendBuilder().putFrontendAttributes("b", "2").putFrontendAttributes("a", "1");
    assertThat(HloProtos.write(read(one.build()))).isEqualTo(HloProtos.write(read(other.build())));
  }

  @Test
  void eachFusionGetsItsOwnComputationAndEachInstructionItsOwnName() {
    String text =
        """
        HloModule m
        inner { p = f32[2] parameter(0) ROOT p.copy2 = f32[2] negate(p), metadata={op_name="n"} }
        outer { p = f32[2] parameter(0) ROOT f = f32[2] fusion(p), kind=kLoop, calls=inner }
        ENTRY main {
          p = f32[2] parameter(0)
          a = f32[2] fusion(p), kind=kLoop, calls=outer
          b = f32[2] fusion(a), kind=kLoop, calls=outer
          ROOT c = f32[2] fusion(b), kind=kLoop, calls=outer, control-predecessors={a}
        }
        """;
    ModuleProto proto = written(unverified(text));
    List<InstructionProto> all =
        proto.getComputationsList().stream()
            .flatMap(each -> each.getInstructionsList().stream())
            .toList();
    assertThat(all).hasSize(16).extracting(InstructionProto::getName).doesNotHaveDuplicates();
    assertThat(all).flatExtracting(InstructionProto::getCalleeIdsList).doesNotHaveDuplicates();
    assertThat(all).filteredOn(each -> each.getMetadata().getOpName().equals("n")).hasSize(3);
    HloModule back = read(proto);
    Dovetail.verify(back);
    assertThat(Fixtures.names(back.entry())).containsExactly("p", "a", "b", "c");
    assertThat(back.entry().root().controlPredecessors()).containsExactly("a");
  }

  @Test
  void aLargeConstantIsSpelledOnlyOnDemand() {
    String values =
        IntStream.range(0, 1000).mapToObj(String::valueOf).collect(joining(", ", "{", "}"));
    HloModule module = read(written(unverified("c = f32[1000] constant(" + values + ")")));
    Dovetail.verify(module);
    assertThat(module.entry().root().isPackedConstant()).isTrue();
    assertThat(module.entry().root().literal()).isEqualTo(values);
  }

  @Test
  void everyPatternOfTheNarrowTypesReadsBack() {
    for (ElementType type : ElementType.values()) {
      if (type.bits() > 0 && type.bits() <= 16 && type != ElementType.PRED) {
        Scalars scalars = Scalars.of(type);
        assertThat(
                LongStream.range(0, 1L << type.bits())
                    .filter(bits -> scalars.parse(scalars.print(bits)) != bits))
            .as(type.text())
            .isEmpty();
      }
    }
  }

  @Test
  void sharedDumpsGetTheSameVerdictsAndTimesFromTheirProtos() throws IOException {
    for (Path file : Fixtures.soundModules("cases/run", "gpu")) {
      HloModule text = Dovetail.read(file);
      HloModule proto = read(written(text));
      assertThat(Dovetail.check(proto, Options.defaults()).verdict())
          .as("%s", file)
          .isEqualTo(Dovetail.check(text, Options.defaults()).verdict());
      assertThat(Dovetail.profile(proto, Options.defaults()))
          .as("%s", file)
          .isEqualTo(Dovetail.profile(text, Options.defaults()));
    }
  }
}
