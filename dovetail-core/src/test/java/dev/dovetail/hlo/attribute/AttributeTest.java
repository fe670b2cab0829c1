package dev.dovetail.hlo.attribute;

import static com.tngtech.archunit.core.domain.JavaCall.Predicates.target;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.properties.HasName.Predicates.nameMatching;
import static com.tngtech.archunit.core.domain.properties.HasOwner.Predicates.With.owner;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import dev.dovetail.Dovetail;
import dev.dovetail.hlo.Attribute;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.view.LibraryCall;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class AttributeTest {
  private static Instruction with(String attributes) {
    return Dovetail.parse(
            "e { x = f32[] custom-call(), custom_call_target=\"f\", " + attributes + " }")
        .entry()
        .root();
  }

  @Test
  void noOtherPackageNamesAnAttributeByItsText() {
    noClasses()
        .that()
        .resideOutsideOfPackage("dev.dovetail.hlo..")
        .should()
        .callMethodWhere(
            target(nameMatching("attribute|withAttribute"))
                .and(target(owner(resideInAPackage("dev.dovetail.hlo")))))
        .check(
            new ClassFileImporter()
                .withImportOption(new ImportOption.DoNotIncludeTests())
                .importPackages("dev.dovetail"));
  }

  @Test
  void aValueIsParsedOnceAndFollowsTheInstruction() {
    Instruction instruction = with("dimensions={1,0}");
    assertThat(Keys.DIMENSIONS.of(instruction))
        .containsExactly(1L, 0L)
        .isSameAs(Keys.DIMENSIONS.of(instruction.withName("y")));
    assertThat(Keys.DIMENSIONS.of(Keys.DIMENSIONS.set(instruction, List.of(2L))))
        .containsExactly(2L);
    assertThat(Keys.DIMENSIONS.of(Keys.DIMENSIONS.remove(instruction))).isEmpty();
  }

  @Test
  void aMissingOrMalformedValueIsAFaultAtItsPlace() {
    assertThatThrownBy(() -> Keys.INDEX.of(with("k=1")))
        .hasMessageContaining("1:5: error: %x (custom-call) needs the attribute index");
    assertThatThrownBy(() -> Keys.INDEX.of(with("index=one")))
        .hasMessageContaining("1:60: error: in index: expected an integer");
  }

  @Test
  void aFrontendEntryIsSetBesideTheOthers() {
    Instruction marked =
        Frontend.SEND_RECV_PIPELINE.set(
            with("frontend_attributes={mine=\"a b\",_scheduling_group_id=\"3\"}"), "1");
    assertThat(Frontend.SEND_RECV_PIPELINE.is(marked, "1")).isTrue();
    assertThat(Frontend.SCHEDULING_GROUP.is(marked, "3")).isTrue();
    assertThat(Frontend.find(marked, "mine").map(Attribute::value)).contains("a b");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{'dynamic_slice_config':{'loop_index':'0','byte_offset':'32','byte_stride':'-16'}}",
        "{'dynamic_slice_config':{'loop_index':'0','byte_offset':'0','linear':{'byte_offset':'32','byte_stride':'-16'}}}",
        "{'dynamicSliceConfig':{'loopIndex':0,'byteOffset':32,'byteStride':-16}}"
      })
  void sliceOffsetsAreReadInEachSpelling(String config) {
    assertThat(SliceOffsets.of(with("backend_config=" + config.replace('\'', '"'))))
        .contains(new SliceOffsets(OptionalInt.of(0), 32, -16, List.of(), true));
  }

  @Test
  void sliceOffsetsMayBeATableAndAnyOtherFormIsUnknown() {
    SliceOffsets table = offsets("'table':{'offsets':['0','64','16']}");
    assertThat(LongStream.range(0, 3).map(table::bytesAt)).containsExactly(0L, 64L, 16L);
    assertThat(table.moves()).isTrue();
    assertThat(table.isKnownAt(2)).isTrue();
    assertThat(table.isKnownAt(3)).isFalse();
    assertThat(offsets("'quadratic':{}").isKnownAt(0)).isFalse();
  }

  private static SliceOffsets offsets(String form) {
    String config = "{'dynamic_slice_config':{'loop_index':'0','byte_offset':'0'," + form + "}}";
    return SliceOffsets.of(with("backend_config=" + config.replace('\'', '"'))).orElseThrow();
  }

  @Test
  void aLoopsAnnotationsMayLeaveOutZeros() {
    String config =
        "{'known_trip_count':{'n':'6'},'known_induction_variable':{},'known_init_step':{'step':'2'},"
            + "'dynamic_variables':[{'tuple_index':'3','init':'5','step':'-1'}]}";
    assertThat(LoopAnnotations.of(with("backend_config=" + config.replace('\'', '"'))))
        .isEqualTo(
            new LoopAnnotations(
                OptionalLong.of(6),
                OptionalInt.of(0),
                Optional.of(new LoopAnnotations.Progression(0, 2)),
                Map.of(3, new LoopAnnotations.Progression(5, -1))));
  }

  @ParameterizedTest
  @CsvSource({
    "__cublas$lt$matmul, MATMUL, false", "__cublas$lt$matmul$f8, SCALED_MATMUL, false",
    "__cudnn$convBackwardFilter, CONVOLUTION_FILTER_GRADIENT, false",
        "__cudnn$convReorderFilter, KERNEL, false",
    "te_fused_attn_backward_ffi, ENGINE_ATTENTION_BACKWARD, false",
        "xla_ffi_python_gpu_callback, HOST_CALLBACK, false",
    "nccl_all_reduce, COMMUNICATION, true", "compile_kernel, UNKNOWN, false"
  })
  void aTargetNamesItsLibraryCall(String target, LibraryCall expected, boolean mayCommunicate) {
    Instruction call = Keys.CUSTOM_CALL_TARGET.set(with("k=1"), target);
    assertThat(LibraryCall.of(call)).isEqualTo(expected);
    assertThat(LibraryCall.mayCommunicate(call)).isEqualTo(mayCommunicate);
  }
}
