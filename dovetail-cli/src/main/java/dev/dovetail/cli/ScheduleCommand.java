package dev.dovetail.cli;

import dev.dovetail.Dovetail;
import dev.dovetail.Options;
import dev.dovetail.report.JsonReport;
import dev.dovetail.report.TextReport;
import dev.dovetail.result.NoOrderFitsException;
import dev.dovetail.result.Schedule;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "schedule",
    description = "Reorder a module so that communication hides behind compute.",
    footer = {
      "",
      "Examples:",
      "  dovetail schedule examples/fsdp-32.hlo.gz -o faster.hlo --memory-limit 6GiB",
      "  dovetail schedule dump -o faster.hlo --effort high --html report.html"
    })
@SuppressWarnings("NullAway.Init") // picocli sets the required option.
final class ScheduleCommand extends ModuleCommand {
  @Option(
      names = {"-o", "--output"},
      required = true,
      paramLabel = "OUT",
      description = "Where to write the module; gzipped if the name ends in .gz.")
  private Path output;

  @Option(
      names = "--html",
      paramLabel = "FILE",
      description = "Write a web page that shows the step before and after.")
  private @Nullable Path page;

  @Mixin private SearchOptions search = new SearchOptions();

  @Mixin private JobOptions job = new JobOptions();

  @Option(names = "--json", description = "Print one JSON object.")
  private boolean json;

  @Override
  int run(Path module, Console console) {
    Outputs.requireDistinct(output, page);
    job.requireWritable(output);
    if (page != null) {
      job.requireWritable(page, module);
    }
    Schedule schedule;
    try (var progress = Progress.start(console, "Scheduling")) {
      schedule = schedule(module, console, progress);
    } catch (NoOrderFitsException failure) {
      console.warn(String.valueOf(failure.getMessage()));
      return console.finish(json ? JsonReport.of(failure) : "", ExitCodes.FINDING);
    }
    console.notes(schedule.notes());
    return console.finish(
        json ? JsonReport.of(schedule) : TextReport.of(schedule), ExitCodes.SUCCESS);
  }

  private Schedule schedule(Path module, Console console, Progress progress) {
    progress.step("reading " + module);
    JobOptions.Loaded loaded = job.load(module, console);
    Options options = search.applyTo(loaded.options());
    progress.step("searching for an order");
    Schedule schedule = Dovetail.schedule(loaded.module(), options);
    progress.step("writing");
    Outputs outputs =
        new Outputs()
            .add(
                page,
                () ->
                    Dovetail.report(loaded.module(), options)
                        .html(Dovetail.report(schedule.module(), options)));
    Dovetail.write(schedule.module(), output);
    outputs.write();
    return schedule;
  }
}
