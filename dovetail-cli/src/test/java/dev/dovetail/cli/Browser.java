package dev.dovetail.cli;

import dev.dovetail.io.Json;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.logging.Level;
import java.util.logging.Logger;
import org.openqa.selenium.By;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.interactions.Actions;
import org.openqa.selenium.logging.LogEntry;
import org.openqa.selenium.logging.LogType;

/** The headless Chromium that is on PATH, with a window of 1280 by 720. Nothing is downloaded. */
final class Browser implements AutoCloseable {
  /** Selenium warns that it has no DevTools bindings for this Chromium. None is used. */
  private static final Logger SELENIUM_LOG = Logger.getLogger("org.openqa.selenium");

  private final ChromeDriver driver;

  private Browser(Path chromium, Path chromedriver) {
    SELENIUM_LOG.setLevel(Level.SEVERE);
    var options = new ChromeOptions();
    options.setBinary(chromium.toFile());
    options.addArguments(
        "--headless",
        "--disable-gpu",
        "--disable-dev-shm-usage",
        "--disable-quic",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--no-first-run",
        "--host-resolver-rules=MAP * ~NOTFOUND");
    if (System.getProperty("user.name").equals("root")) {
      options.addArguments("--no-sandbox"); // Chromium does not start as root with its sandbox.
    }
    options.setCapability(
        "goog:loggingPrefs", Map.of(LogType.BROWSER, "ALL", LogType.PERFORMANCE, "ALL"));
    var service = new ChromeDriverService.Builder().usingDriverExecutable(chromedriver.toFile());
    driver = new ChromeDriver(service.build(), options);
    driver.executeCdpCommand(
        "Emulation.setDeviceMetricsOverride",
        Map.of("width", 1280, "height", 720, "deviceScaleFactor", 1, "mobile", false));
  }

  /** Empty unless both chromium and chromedriver are on PATH. */
  static Optional<Browser> start() {
    return onPath("chromium")
        .flatMap(chromium -> onPath("chromedriver").map(driver -> new Browser(chromium, driver)));
  }

  private static Optional<Path> onPath(String program) {
    return Arrays.stream(System.getenv().getOrDefault("PATH", "").split(File.pathSeparator))
        .map(folder -> Path.of(folder, program))
        .filter(Files::isExecutable)
        .findFirst();
  }

  void open(Path page) {
    driver.manage().logs().get(LogType.PERFORMANCE);
    driver.get(page.toUri().toString());
    awaitFrame();
  }

  WebElement find(String selector) {
    return driver.findElement(By.cssSelector(selector));
  }

  String text(String selector) {
    return find(selector).getText();
  }

  List<String> texts(String selector) {
    return driver.findElements(By.cssSelector(selector)).stream().map(WebElement::getText).toList();
  }

  /** The first element whose text holds some words. */
  WebElement find(String selector, String words) {
    return (WebElement)
        Objects.requireNonNull(
            driver.executeScript(
                "return [...document.querySelectorAll(arguments[0])].find(one =>"
                    + " one.innerText.includes(arguments[1]))",
                selector,
                words),
            words);
  }

  /** Whether all of an element is in the window, with nothing over its first or last line. */
  boolean shows(String selector) {
    awaitFrame();
    return Boolean.TRUE.equals(
        driver.executeScript(
            """
            const element = document.querySelector(arguments[0]);
            const { left, right, top, bottom } = element.getBoundingClientRect();
            return [top + 2, bottom - 2].every(
              (y) => element.contains(document.elementFromPoint((left + right) / 2, y)));
            """,
            selector));
  }

  void enterFrame() {
    driver.switchTo().frame(0);
  }

  void leaveFrame() {
    driver.switchTo().defaultContent();
  }

  /** Runs a function's body that ends by calling {@code arguments[0]} with a list of strings. */
  List<String> ask(String script) {
    awaitFrame();
    return ((List<?>) Objects.requireNonNull(driver.executeAsyncScript(script)))
        .stream().map(String::valueOf).toList();
  }

  Actions actions() {
    return new Actions(driver);
  }

  Object evaluate(String expression) {
    awaitFrame();
    return driver.executeScript("return " + expression);
  }

  void prefer(String colourScheme) {
    driver.executeCdpCommand(
        "Emulation.setEmulatedMedia",
        Map.of("features", List.of(Map.of("name", "prefers-color-scheme", "value", colourScheme))));
    awaitFrame();
  }

  /** What the console has had since the last call, errors and refusals of the policy included. */
  List<String> consoleMessages() {
    awaitFrame();
    return driver.manage().logs().get(LogType.BROWSER).getAll().stream()
        .map(LogEntry::getMessage)
        .toList();
  }

  /** Every address asked for since the page was opened. */
  List<String> requests() {
    return driver.manage().logs().get(LogType.PERFORMANCE).getAll().stream()
        .map(entry -> Json.tree(entry.getMessage()).path("message"))
        .filter(message -> message.path("method").asText().equals("Network.requestWillBeSent"))
        .map(message -> message.path("params").path("request").path("url").asText())
        .filter(address -> !address.startsWith("data:"))
        .toList();
  }

  private void awaitFrame() {
    driver.executeAsyncScript(
        "requestAnimationFrame(() => requestAnimationFrame(() => arguments[0]()))");
  }

  @Override
  public void close() {
    driver.quit();
  }
}
