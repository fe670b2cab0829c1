package dev.dovetail.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.openqa.selenium.Keys;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.interactions.Actions;
import org.openqa.selenium.interactions.WheelInput;

/** The page in a real browser. Every test also demands a silent console and no request. */
class PageTest {
  private static final String MODULE = "../examples/overlap.hlo";
  private static final String PROFILE = "../examples/overlap.pbtxt";
  private static final String WHOLE_STEP = "0.00 ms to 3.80 ms";

  /** The middles of a chart's first two lanes when it has no loops, in pixels from its top. */
  private static final int COMPUTE_Y = 45;

  private static final int COMMUNICATION_Y = 81;

  private static Optional<Browser> installed;

  @TempDir Path folder;
  private Browser browser;
  private Path page;

  @BeforeAll
  static void start() {
    installed = Browser.start();
  }

  @AfterAll
  static void stop() {
    installed.ifPresent(Browser::close);
  }

  @BeforeEach
  void requireBrowser() {
    assumeTrue(installed.isPresent(), "chromium and chromedriver are not both on PATH");
    browser = installed.orElseThrow();
    page = folder.resolve("report.html");
  }

  @AfterEach
  void nothingWentWrongOrOut() {
    if (browser != null) {
      assertThat(browser.consoleMessages()).isEmpty();
      assertThat(browser.requests()).containsExactly(page.toUri().toString());
    }
  }

  private Invocation open(Object... args) {
    Invocation run =
        Invocation.of(Stream.concat(Arrays.stream(args), Stream.of("--html", page)).toArray());
    assertThat(run.exitCode()).as(run.err()).isZero();
    browser.open(page);
    return run;
  }

  /** Puts the pointer so far along the chart's width, and so many pixels from its top. */
  private Actions pointAt(double share, int y) {
    WebElement canvas = browser.find("canvas");
    int x = (int) ((share - 0.5) * canvas.getSize().getWidth());
    return browser.actions().moveToElement(canvas, x, y - canvas.getSize().getHeight() / 2);
  }

  private Object picture() {
    return browser.evaluate("document.querySelector('canvas').toDataURL()");
  }

  @Test
  void theAnswerComesFirst() {
    open("analyze", MODULE, "--profile", PROFILE, "--no-contention");
    assertThat(browser.text("h1")).isEqualTo("Predicted step: 3.80 ms");
    assertThat(browser.text("#outlook")).contains("could save up to 400.0 µs (10.5%)");
    assertThat(browser.texts("#collective-table tbody tr"))
        .satisfiesExactly(
            first -> assertThat(first).contains("gather1", "128.00 MiB", "model.py:11"),
            second -> assertThat(second).contains("gather2", "model.py:12"));
    assertThat(browser.text("#peak-table")).contains("bf16[8192,8192]", "argument");
    assertThat(browser.text("#costs")).contains("The profile covers 4 of 4 instructions.");
    assertThat(browser.text("#caveats")).isEmpty();
  }

  @Test
  void buttonsKeysAndTheWheelZoom() {
    open("analyze", MODULE, "--profile", PROFILE, "--no-contention");
    assertThat(browser.text("#range")).isEqualTo(WHOLE_STEP);
    Object whole = picture();

    browser.find("#zoom-in").click();
    assertThat(browser.text("#range")).isEqualTo("0.950 ms to 2.850 ms");
    assertThat(picture()).isNotEqualTo(whole);
    browser.find("canvas").sendKeys("d");
    assertThat(browser.text("#range")).isEqualTo("1.330 ms to 3.230 ms");
    pointAt(0.2, COMPUTE_Y).clickAndHold().moveByOffset(800, 0).release().perform();
    assertThat(browser.text("#range")).isEqualTo("0 µs to 1900 µs");
    browser.find("canvas").sendKeys("0");
    assertThat(browser.text("#range")).isEqualTo(WHOLE_STEP);
    assertThat(picture()).isEqualTo(whole);

    var overChart = WheelInput.ScrollOrigin.fromElement(browser.find("canvas"));
    browser.actions().keyDown(Keys.CONTROL).perform();
    browser.actions().scrollFromOrigin(overChart, 0, -100).keyUp(Keys.CONTROL).perform();
    assertThat(picture()).isNotEqualTo(whole);
    browser.find("#zoom-reset").click();
    assertThat(browser.text("#range")).isEqualTo(WHOLE_STEP);
  }

  @Test
  void thePointerAndTheKeysSelect() {
    open("analyze", MODULE, "--profile", PROFILE, "--no-contention");
    pointAt(0.3, COMPUTE_Y).perform();
    assertThat(browser.text("#tooltip")).contains("layer1", "1.50 ms predicted");
    pointAt(0.3, COMPUTE_Y).click().perform();
    assertThat(browser.text("#details")).startsWith("layer1 dot bf16[8192,8192]");

    browser.actions().sendKeys(Keys.ARROW_RIGHT).perform();
    assertThat(browser.text("#details"))
        .startsWith("Stall, waiting for gather2")
        .contains("400.0 µs", "model.py:12");
    browser.actions().sendKeys(Keys.ARROW_DOWN).perform();
    assertThat(browser.text("#details")).startsWith("gather2 all-gather");
    browser.actions().sendKeys(Keys.ARROW_LEFT).perform();
    assertThat(browser.text("#details")).startsWith("gather1 all-gather");

    pointAt(0.9, COMMUNICATION_Y).click().perform();
    assertThat(browser.text("#details")).startsWith("Select a span");
    browser.find("#collective-table tbody tr:last-child button").sendKeys(Keys.ENTER);
    assertThat(browser.text("#details")).startsWith("gather2");
    assertThat(browser.text("#range")).isNotEqualTo(WHOLE_STEP);
  }

  @Test
  void searchFindsFiltersAndVisits() {
    open("analyze", MODULE, "--profile", PROFILE, "--no-contention");
    Object whole = picture();
    browser.actions().sendKeys("/ALL-gather").perform();
    assertThat(browser.text("#matches")).isEqualTo("2 found");
    assertThat(picture()).isNotEqualTo(whole);

    browser.actions().sendKeys(Keys.ENTER, Keys.ENTER).perform();
    assertThat(browser.text("#matches")).isEqualTo("2 of 2");
    assertThat(browser.text("#details")).startsWith("gather2");

    browser.actions().sendKeys(" model.py:11").perform();
    assertThat(browser.texts("#collective-table tbody button")).containsExactly("gather1");
    browser.actions().sendKeys("nothing").perform();
    assertThat(browser.text("#matches")).isEqualTo("0 found");
    assertThat(browser.find("#next").isEnabled()).isFalse();
  }

  @Test
  void tablesSortAndGrow() {
    open("analyze", "../examples/fsdp-32.hlo.gz");
    assertThat(browser.texts("#collective-table tbody tr")).hasSize(12);
    browser.find("#collective-table th:nth-child(4) button").click();
    assertThat(browser.text("#collective-table td:nth-child(4)")).isEqualTo("768.00 MiB");
    browser.find("#collective-table th:nth-child(4) button").click();
    assertThat(browser.text("#collective-table td:nth-child(4)")).isEqualTo("16.00 MiB");
    browser.find("#collective-table .more").click();
    assertThat(browser.evaluate("document.querySelectorAll('#collective-table tbody tr').length"))
        .isEqualTo(33L);
  }

  @Test
  void aScheduleShowsBeforeAndAfter() {
    open(
        "schedule",
        MODULE,
        "--profile",
        PROFILE,
        "--no-contention",
        "-o",
        folder.resolve("out.hlo"));
    assertThat(browser.text("h1")).isEqualTo("Predicted step: 3.80 ms → 3.40 ms (10.5% less)");
    assertThat(browser.texts("canvas")).hasSize(2);
    assertThat(browser.text("#change-table")).contains("-400.0 µs", "model.py:12");
    assertThat(browser.text("#exposure")).contains("1 of 2");
    browser.find("#collectives .switch button").click();
    assertThat(browser.text("#exposure")).contains("2 of 2");
  }

  @Test
  void aLoopOfABillionTripsFoldsAndUnfolds() throws IOException {
    Path module =
        Files.writeString(
            folder.resolve("loop.hlo"),
            """
            HloModule loop, is_scheduled=true
            more { p = f32[1024] parameter(0) ROOT yes = pred[] constant(true) }
            body { q = f32[1024] parameter(0) first = f32[1024] sine(q) ROOT second = f32[1024] cosine(first) }
            ENTRY main {
              x = f32[1024] parameter(0)
              ROOT layers = f32[1024] while(x), condition=more, body=body, backend_config={"known_trip_count":{"n":"1000000000"}}
            }
            """);
    open("analyze", module);
    pointAt(0.5, 39).click().perform();
    assertThat(browser.text("#details")).startsWith("layers").contains("1,000,000,000 iterations");
    pointAt(0.8, 69).click().perform();
    assertThat(browser.text("#details")).startsWith("second");

    Object folded = picture();
    browser.find("#fold").click();
    assertThat(picture()).isNotEqualTo(folded);
    browser.find("canvas").sendKeys(Keys.ENTER, Keys.ARROW_LEFT);
    assertThat(browser.text("#details")).startsWith("first");
    assertThat(browser.text("#range")).endsWith("µs");
  }

  @Test
  void whereDevicesDifferThePageSaysWhatItsLanesShow() {
    Path pipeline = folder.resolve("pipeline.hlo");
    Invocation.of("decompose", "../examples/pipeline-4.hlo", "-o", pipeline, "--split-cycles");
    String headline = open("analyze", pipeline).out().replaceFirst("(?s) for .*", "");
    assertThat(browser.text("h1")).isEqualTo(headline.replace(" us", " µs"));
    assertThat(browser.text("#caveats")).contains("The lanes show device");
  }

  @Test
  void aModuleWithNoWorkStillHasAPage() throws IOException {
    open("analyze", Files.writeString(folder.resolve("idle.hlo"), "e { a = f32[] parameter(0) }"));
    browser.find("canvas").sendKeys(Keys.ARROW_RIGHT, Keys.ARROW_DOWN, Keys.ENTER, "w");
    assertThat(browser.text("main")).contains("has no collectives").doesNotContain("NaN");
  }

  @Test
  void theThemeFollowsTheSystemUntilItIsChosen() {
    open("analyze", MODULE);
    browser.prefer("dark");
    Object dark = picture();
    browser.prefer("light");
    assertThat(picture()).isNotEqualTo(dark);
    browser.find("#theme").click();
    assertThat(picture()).isEqualTo(dark);
  }

  @Test
  void textFromAModuleStaysText() throws IOException {
    String markup = "</script><!--<script><img src=x onerror='document.title=1'>/*@data@*/$1&amp;";
    String module =
        Files.readString(Path.of(MODULE))
            .replace(
                "\"model.py\"", "\"" + markup + "\\\"\\033\\n\\342\\200\\256\" op_name=\"<b>\"");
    Path file = Files.writeString(folder.resolve("odd.hlo"), module);
    open("schedule", file, "-o", folder.resolve("out.hlo"));

    browser.find("#search").sendKeys("</script> gather2", Keys.ENTER);
    String shown = markup + "\"\\u001b\\n\\u202e:12";
    for (String part : List.of("#details", "#collective-table", "#change-table", "#peak-table")) {
      assertThat(browser.text(part)).as(part).contains(shown);
    }
    assertThat(browser.text("#details")).contains("<b>");
    assertThat(browser.texts("img, b")).isEmpty();
    assertThat(browser.texts("script")).hasSize(2);
  }
}
