package dev.dovetail.cli;

import dev.dovetail.Options;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.load.ModuleWriter;
import dev.dovetail.report.JsonReport;
import dev.dovetail.result.NoOrderFitsException;
import dev.dovetail.result.Schedule;
import java.nio.file.Path;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** A command that searches for a faster module, and writes it. */
@SuppressWarnings("NullAway.Init") // picocli sets the required option.
abstract class SearchCommand extends ModuleCommand {
  /** What a search found, its report in the form that was asked for, and its page. */
  record Answer(Schedule schedule, String report, Supplier<String> page) {}

  @Option(
      names = {"-o", "--output"},
      required = true,
      paramLabel = "OUT",
      description = "Where to write the module; gzipped if the name ends in .gz.")
  private Output output;

  @Option(
      names = "--html",
      paramLabel = "FILE",
      description = "Write a web page that shows the step before and after.")
  private @Nullable Output page;

  @Mixin private SearchOptions search = new SearchOptions();

  @Mixin private JobOptions job = new JobOptions();

  @Option(names = "--json", description = "Print one JSON object.")
  private boolean json;

  abstract Answer search(HloModule module, Options options, boolean asJson);

  @Override
  final int run(Path module, Console console) {
    checkOutputs(output);
    Answer answer;
    try (var progress = Progress.start(console, "Searching")) {
      answer = searchAndWrite(module, console, progress);
    } catch (NoOrderFitsException failure) {
      console.warn(String.valueOf(failure.getMessage()));
      return console.finish(json ? JsonReport.of(failure) : "", ExitCodes.FINDING);
    }
    console.notes(answer.schedule().notes());
    return console.finish(answer.report(), ExitCodes.SUCCESS);
  }

  private Answer searchAndWrite(Path module, Console console, Progress progress) {
    progress.step("reading " + module);
    JobOptions.Loaded loaded = job.load(module, console);
    Options options = search.applyTo(loaded.options());
    progress.step("trying candidates");
    Answer answer = search(loaded.module(), options, json);
    HloModule found = answer.schedule().module();
    progress.step("writing");
    new Outputs()
        .add(output, path -> ModuleWriter.file(found, path))
        .addText(page, answer.page())
        .write();
    return answer;
  }
}
