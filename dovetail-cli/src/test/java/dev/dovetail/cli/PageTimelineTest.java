package dev.dovetail.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.openqa.selenium.Keys;
import org.openqa.selenium.interactions.WheelInput;

/** The timeline under the pointer, the keys and the search. */
class PageTimelineTest extends PageFixture {

  /** The middles of the rows of the nested loops' chart, in pixels from its top. */
  private static final int OUTER_LOOP_Y = 39;

  private static final int INNER_LOOP_Y = 59;

  @Test
  void buttonsKeysAndTheWheelZoom() {
    openOverlap();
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
    openOverlap();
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
    browser
        .find("#collective-table tbody tr:last-child td:nth-child(2) button")
        .sendKeys(Keys.ENTER);
    assertThat(browser.text("#details")).startsWith("gather2");
    assertThat(browser.text("#range")).isNotEqualTo(WHOLE_STEP);
  }

  @Test
  void searchFindsFiltersAndVisits() {
    openOverlap();
    Object whole = picture();
    browser.actions().sendKeys("/ALL-gather").perform();
    assertThat(browser.text("#matches")).isEqualTo("2 found");
    assertThat(picture()).isNotEqualTo(whole);

    browser.actions().sendKeys(Keys.ENTER, Keys.ENTER).perform();
    assertThat(browser.text("#matches")).isEqualTo("2 of 2");
    assertThat(browser.text("#details")).startsWith("gather2");

    browser.actions().sendKeys(" model.py:11").perform();
    assertThat(browser.texts("#collective-table td:nth-child(2)")).containsExactly("gather1");
    browser.actions().sendKeys("nothing").perform();
    assertThat(browser.text("#matches")).isEqualTo("0 found");
    assertThat(browser.find("#next").isEnabled()).isFalse();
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
    assertThat(details()).containsPattern("iteration 7\\d\\d,\\d{3},\\d{3} of 1,000,000,000");
    assertThat(labels()).anyMatch(label -> label.startsWith("first"));
  }

  @Test
  void searchVisitsTheInstructionOfThatNameFirst() {
    open("analyze", SCAN);
    // This one runs earlier, and also matches the next search.
    search("%all-gather-start.1");
    assertThat(details()).startsWith("all-gather-start.1 all-gather");
    search("all-gather-start");
    assertThat(browser.text("#matches")).isEqualTo("1 of 8");
    assertThat(details()).startsWith("all-gather-start all-gather");
    press(Keys.ENTER);
    assertThat(details()).startsWith("all-gather-start.1 all-gather");
  }

  @Test
  void searchFindsWhatHasNoSpanAndSaysWhy() throws IOException {
    open(
        "analyze",
        Files.writeString(
            folder.resolve("absent.hlo"),
            """
            HloModule absent, is_scheduled=true, num_partitions=2
            fused { p = f32[65536] parameter(0) ROOT inner = f32[65536] sine(p) }
            slow { q = f32[65536] parameter(0) one = f32[65536] sine(q) ROOT two = f32[65536] sine(one) }
            quick { r = f32[65536] parameter(0) ROOT skipped = f32[65536] negate(r) }
            ENTRY main {
              weights = f32[65536] parameter(0)
              flag = pred[] parameter(1)
              outer = f32[65536] fusion(weights), kind=kLoop, calls=fused
              choice = f32[65536] conditional(flag, outer, outer), true_computation=slow, false_computation=quick
              gather = (f32[65536], f32[131072]) all-gather-start(choice), channel_id=1, replica_groups={{0,1}}, dimensions={0}, use_global_device_ids=true
              gathered = f32[131072] all-gather-done(gather)
              ROOT view = f32[2,65536] bitcast(gathered)
            }
            """));
    search("gathered");
    assertThat(details())
        .startsWith("gather all-gather")
        .contains("gathered has no span of its own: it is the wait for this");
    search("weights");
    assertThat(browser.text("#matches")).isEqualTo("1 of 1");
    assertThat(details()).startsWith("weights parameter f32[65536]").contains("already in memory");
    search("view");
    assertThat(details()).contains("view has no span: it launches no kernel");
    search("inner");
    assertThat(details())
        .startsWith("outer fusion")
        .contains("inner has no span of its own: it runs within this");
    search("choice");
    assertThat(details()).startsWith("one sine").contains("drawn in its place");
    search("skipped");
    assertThat(details()).contains("a branch not taken");
  }

  @Test
  void aSourceLineLeadsToItsOwnSpansAndNoOthers() {
    openOverlap();
    browser.find("#collective-table button", "model.py:12").click();
    assertThat(browser.shows("canvas")).isTrue();
    press(Keys.ENTER);
    assertThat(details()).contains("model.py:12");
    search("model.py:1");
    assertThat(browser.text("#matches")).isEqualTo("0 found");
  }

  @Test
  void anArrowBeginsInTheViewAndGoesOnThroughEveryIteration() {
    open("analyze", NESTED);
    search("out");
    browser.find("#zoom-reset").click();
    browser.find("#fold").click();
    // The selection is left behind, at the step's end.
    browser.find("canvas").sendKeys("wwwwwww" + "a".repeat(30));
    String view = browser.text("#range");
    press(Keys.ARROW_RIGHT);
    assertThat(browser.text("#range")).isEqualTo(view);
    assertThat(details()).contains("iteration 3 of 4");

    press(Keys.ARROW_DOWN);
    var passed = new ArrayList<String>();
    for (int step = 0; step < 5; step++) {
      passed.add(details().replaceAll("(?s).*Within\n([^\n]*).*", "$1"));
      press(Keys.ARROW_RIGHT);
    }
    assertThat(passed)
        .containsExactly(
            "iteration 3 of 4, iteration 3 of 6",
            "iteration 3 of 4, iteration 4 of 6",
            "iteration 3 of 4, iteration 5 of 6",
            "iteration 3 of 4, iteration 6 of 6",
            "iteration 4 of 4, iteration 1 of 6");
    assertThat(labels()).anyMatch(label -> label.startsWith("layers: iteration 2 of 6"));
    press(Keys.ARROW_LEFT, Keys.ARROW_LEFT);
    assertThat(details()).contains("iteration 3 of 4, iteration 6 of 6");
  }

  @Test
  void aDoubleClickOnALoopShowsOneNumberedIteration() {
    open("analyze", NESTED);
    pointAt(0.65, OUTER_LOOP_Y).doubleClick().perform();
    assertThat(browser.find("#fold").isSelected()).isFalse();
    assertThat(details()).startsWith("batches").contains("iteration 3 of 4");
    assertThat(labels())
        .anyMatch(label -> label.startsWith("batches: iteration 3 of 4"))
        .contains("2", "4", "layers: iteration 1 of 6", "layers: iteration 6 of 6");

    pointAt(0.5, INNER_LOOP_Y).doubleClick().perform();
    assertThat(details()).startsWith("layers").contains("iteration 3 of 6", "iteration 3 of 4");
    press(Keys.ARROW_RIGHT);
    assertThat(labels()).anyMatch(label -> label.startsWith("layers: iteration 4 of 6"));
  }

  @Test
  void theSelectionStaysInViewAndInItsIterationThroughFolding() {
    open("analyze", NESTED);
    pointAt(0.65, OUTER_LOOP_Y).doubleClick().perform();
    search("closing");
    String unfolded = details();
    assertThat(unfolded).contains("iteration 3 of 4");
    for (int toggle = 0; toggle < 2; toggle++) {
      browser.find("#fold").click();
      assertThat(details()).startsWith("closing");
      assertThat(labels()).anyMatch(label -> label.startsWith("closing"));
    }
    assertThat(details()).isEqualTo(unfolded);
  }

  @ParameterizedTest
  @ValueSource(strings = {"light", "dark"})
  void theNeighboursOfAMatchCanBeRead(String theme) {
    openOverlap();
    browser.prefer(theme);
    search("gather2");
    assertThat(labels()).anyMatch(label -> label.startsWith("layer1"));
    assertThat(labelsWithContrast(0, 4.5)).isEmpty();
  }

  @Test
  void whereDevicesDifferThePageSaysWhatItsLanesShow() {
    Path pipeline = folder.resolve("pipeline.hlo");
    Invocation.of("decompose", "../examples/pipeline-4.hlo", "-o", pipeline, "--split-cycles");
    String headline = open("analyze", pipeline).out().replaceFirst("(?s) for .*", "");
    assertThat(browser.text("h1")).isEqualTo(headline.replace(" us", " µs"));
    assertThat(browser.text("#caveats")).contains("The lanes show device");
    // The steady part of its loop does not begin at the loop's first iteration.
    assertThat(labels()).anyMatch(label -> label.contains(" repeats of "));
  }
}
