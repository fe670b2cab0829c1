package dev.dovetail.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.dovetail.Fixtures;
import dev.dovetail.RunOptions;
import dev.dovetail.diagnostic.InvalidInputException;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.result.RunResult;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A run goes by the annotations that a GPU obeys, and says where they are not true. */
class AnnotationsTest {
  private static final String TRUE_OFFSETS = "'loop_index':'0','byte_offset':'0','byte_stride':'4'";
  private static final String TRUE_COUNT = "'known_trip_count':{'n':'3'}";

  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          'loop_index':'0','byte_offset':'0','byte_stride':'4'   | 123 |
          'loop_index':'0','linear':{'byte_stride':'4'}          | 123 |
          'loop_index':'0','byte_offset':'8','byte_stride':'-4'  | 321 | byte 8 in iteration 0, but the indices give byte 0
          'loop_index':'0','linear':{'byte_offset':'4','byte_stride':'4'} | 233 | byte 4 in iteration 0
          'loop_index':'0','table':{'offsets':['0','4','8']}     | 123 |
          'loop_index':'0','table':{'offsets':['0','8','4']}     | 132 | byte 8 in iteration 1
          'byte_offset':'0','byte_stride':'0'                    | 111 | but the indices give byte 4
          """)
  void aSliceGoesByItsOffsets(String offsets, int digits, String note) {
    assertGives(digits(offsets, TRUE_COUNT), digits, note);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          'known_trip_count':{'n':'2'} | 12   | it is 2, but the condition still holds after 2 trips
          'known_trip_count':{'n':'4'} | 1233 | it is 4, but the condition fails after 3 trips
          'known_induction_variable':{'tuple_index':'0'},'known_init_step':{'init':'0','step':'1'} | 123 |
          'known_induction_variable':{'tuple_index':'0'},'known_init_step':{'init':'0','step':'2'} | 123 | it gives 2 after 1 trip
          """)
  void aLoopGoesByItsTripCount(String claims, int digits, String note) {
    assertGives(digits(TRUE_OFFSETS, claims), digits, note);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          'loop_index':'1','byte_stride':'4' | for loop 1, counted outward from 0, but lies in 1 loop
          'loop_index':'0','byte_stride':'3' | gives byte 3, where no element begins
          'loop_index':'0','table':{'offsets':['0','4']} | whose table ends before iteration 2
          'loop_index':'0','spiral':{'turns':'2'} | this form of dynamic_slice_config is not supported
          """)
  void offsetsThatMeanNothingAreRefused(String offsets, String message) {
    assertThatThrownBy(() -> new Runs(folder).text(digits(offsets, TRUE_COUNT)))
        .isInstanceOf(InvalidInputException.class)
        .hasMessageContainingAll("%taken", message);
  }

  @Test
  void anUpdateGoesByItsOffsetsToo() {
    HloModule module =
        Fixtures.module(
            """
            row = s32[3] iota(), iota_dimension=0
            seven = s32[1] constant({7})
            zero = s32[] constant(0)
            ROOT updated = s32[3] dynamic-update-slice(row, seven, zero), backend_config={"dynamic_slice_config":{"byte_offset":"8"}}
            """);
    assertThat(new Runs(folder).text(module).getFirst()).startsWith("0 1 7|");
  }

  private void assertGives(HloModule module, int digits, String note) {
    RunResult result = new Runs(folder).result(module, RunOptions.defaults());
    assertThat(result.outputs().getFirst().max()).isEqualTo(digits);
    if (note == null) {
      assertThat(result.notes()).isEmpty();
    } else {
      assertThat(result.notes()).singleElement().asString().contains(note);
    }
  }

  /** Reads 1, 2 and 3 from a table in a loop, as the digits of a number. */
  private static HloModule digits(String offsets, String claims) {
    return Fixtures.module(
        "",
        """
        take {
          table = s32[3] constant({1, 2, 3})
          at = s32[] parameter(0)
          taken = s32[1] dynamic-slice(table, at), dynamic_slice_sizes={1}, backend_config={'dynamic_slice_config':{%s}}
          ROOT digit = s32[] reshape(taken)
        }
        more {
          state = (s32[], s32[]) parameter(0)
          i = s32[] get-tuple-element(state), index=0
          three = s32[] constant(3)
          ROOT less = pred[] compare(i, three), direction=LT
        }
        body {
          state = (s32[], s32[]) parameter(0)
          i = s32[] get-tuple-element(state), index=0
          number = s32[] get-tuple-element(state), index=1
          digit = s32[] fusion(i), kind=kLoop, calls=take
          ten = s32[] constant(10)
          shifted = s32[] multiply(number, ten)
          longer = s32[] add(shifted, digit)
          one = s32[] constant(1)
          j = s32[] add(i, one)
          ROOT next = (s32[], s32[]) tuple(j, longer)
        }
        """
            .formatted(offsets)
            .replace('\'', '"'),
        """
        zero = s32[] constant(0)
        first = (s32[], s32[]) tuple(zero, zero)
        loop = (s32[], s32[]) while(first), condition=more, body=body, backend_config={%s}
        ROOT number = s32[] get-tuple-element(loop), index=1
        """
            .formatted(claims)
            .replace('\'', '"'));
  }
}
