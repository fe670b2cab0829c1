package dev.dovetail.hlo;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dovetail.Dovetail;
import dev.dovetail.hlo.view.SourceLines;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SourceLinesTest {
  private static final String SITE = "/opt/venv/lib/python3.12/site-packages/";

  /**
   * The source of an instruction under each of some stacks, which list files from the outermost.
   */
  private static List<String> sources(String... stacks) {
    var files = new StringBuilder("FileNames\n");
    var places = new StringBuilder("FileLocations\n");
    var frames = new StringBuilder("StackFrames\n");
    var body = new StringBuilder();
    int id = 0;
    for (String stack : stacks) {
      int parent = 0;
      for (String place : stack.split(" > ", -1)) {
        String[] parts = place.split(":", -1);
        files.append("%d \"%s\"\n".formatted(++id, parts[0]));
        places.append(
            "%d {file_name_id=%d function_name_id=1 line=%s}\n".formatted(id, id, parts[1]));
        frames.append(
            "%d {file_location_id=%d parent_frame_id=%d}\n".formatted(id, id, parent + 1));
        parent = id;
      }
      body.append("c%d = f32[] constant(0), metadata={stack_frame_id=%d}\n".formatted(id, id));
    }
    HloModule module =
        Dovetail.parse(
            "HloModule m\n\n"
                + files
                + "\nFunctionNames\n1 \"f\"\n\n"
                + places
                + "\n"
                + frames
                + "\nENTRY main {\n"
                + body
                + "}\n");
    var lines = new SourceLines(module);
    return module.entry().instructions().stream().map(lines::of).toList();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        SITE + "flax/nnx/nn/linear.py",
        SITE + "someones_layers/conv.py",
        "/usr/lib/python3/dist-packages/optax/_src/base.py",
        "/usr/lib/python3.12/contextlib.py",
        "optax/_src/base.py",
        "/opt/flax/flax/linen/linear.py",
        "<frozen runpy>"
      })
  void aLibrarysFrameGivesWayToItsCaller(String library) {
    assertThat(sources("train.py:9 > net.py:4 > " + library + ":70", "train.py:9 > net.py:5"))
        .containsExactly("net.py:4", "net.py:5");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"/home/me/jax/net.py", "my_flax/net.py", "/tmp/ipykernel_1/23.py", "<string>"})
  void theUsersInnermostFrameWinsAlsoBeneathALibrary(String own) {
    assertThat(
            sources("train.py:9 > " + SITE + "flax/core/lift.py:70 > " + own + ":4", "train.py:8"))
        .containsExactly(own + ":4", "train.py:8");
  }

  @Test
  void anInstalledModelIsTheUsersIfTheScriptOnlyLaunchesIt() {
    String model = SITE + "trainer/layers.py";
    assertThat(
            sources(
                "run.py:2 > " + model + ":10 > " + SITE + "flax/linen/linear.py:70",
                "run.py:2 > " + model + ":11"))
        .containsExactly(model + ":10", model + ":11");
  }

  @Test
  void aStackOfLibrariesAloneGivesItsInnermost() {
    assertThat(sources("optax/a.py:1 > flax/b.py:2")).containsExactly("flax/b.py:2");
  }
}
