package dev.dovetail.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ExamplesCommandTest {
  private static final Path EXAMPLES = Path.of("../examples");

  @TempDir private Path folder;

  @Test
  void writesEveryExampleOfTheRepository() throws IOException {
    Path copy = folder.resolve("new/with space");
    assertThat(Invocation.of("examples", copy).exitCode()).isEqualTo(ExitCodes.SUCCESS);
    assertThat(names(copy)).isEqualTo(names(EXAMPLES));
    for (String name : names(copy)) {
      assertThat(copy.resolve(name)).hasSameBinaryContentAs(EXAMPLES.resolve(name));
    }
  }

  @Test
  void secondRunAddsWhatIsMissing() throws IOException {
    Invocation.of("examples", folder);
    Files.delete(folder.resolve("overlap.hlo"));
    assertThat(Invocation.of("examples", folder).exitCode()).isEqualTo(ExitCodes.SUCCESS);
    assertThat(names(folder)).isEqualTo(names(EXAMPLES));
  }

  @Test
  void differentFileStopsItBeforeAnythingIsWritten() throws IOException {
    Path mine = Files.writeString(folder.resolve("ring-deadlock.hlo"), "mine");
    Invocation refused = Invocation.of("examples", folder);
    assertThat(refused.exitCode()).isEqualTo(ExitCodes.BAD_INPUT);
    assertThat(refused.err()).contains("ring-deadlock.hlo", "name another folder");
    assertThat(mine).hasContent("mine");
    assertThat(names(folder)).containsExactly("ring-deadlock.hlo");
  }

  @Test
  void fileInTheWayOfTheFolderIsRefused() throws IOException {
    Path file = Files.writeString(folder.resolve("file"), "");
    assertThat(Invocation.of("examples", file).err()).contains("not a folder");
    assertThat(Invocation.of("examples", file.resolve("below")).exitCode())
        .isEqualTo(ExitCodes.BAD_INPUT);
  }

  private static List<String> names(Path folder) throws IOException {
    try (Stream<Path> files = Files.list(folder)) {
      return files.filter(Files::isRegularFile).map(f -> "" + f.getFileName()).sorted().toList();
    }
  }
}
