package dev.dovetail.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.dovetail.io.Json;
import dev.dovetail.result.NoOrderFitsException;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/**
 * The other end of the JAX hook, and of the search for flags. Each request and each reply is one
 * line of JSON. The first request gives the settings, and each later one a module.
 * docs/architecture.md has the keys.
 */
@Command(
    name = "serve",
    hidden = true,
    description = "Answer the JAX hook on the standard streams.")
@SuppressWarnings("NullAway.Init") // picocli sets the field.
final class ServeCommand implements Callable<Integer> {
  private static final long IDLE_HEAP_BYTES = 128L << 20;

  @Spec private CommandSpec spec;

  @Option(names = "--trials", description = "Judge the trials of dovetail_jax.tune instead.")
  private boolean judgesTrials;

  private @Nullable Session session;

  @Override
  public Integer call() throws IOException {
    Console console = Main.console(spec);
    var requests = new BufferedReader(new InputStreamReader(console.in(), UTF_8));
    for (String line; (line = requests.readLine()) != null; ) {
      Json.compact(reply(line), console.out());
      console.finish("\n", ExitCodes.SUCCESS);
      if (Runtime.getRuntime().totalMemory() > IDLE_HEAP_BYTES) {
        // The process now idles beside the job, perhaps for weeks.
        System.gc();
      }
    }
    return ExitCodes.SUCCESS;
  }

  private Session.Reply reply(String line) {
    try {
      if (session != null) {
        return session.answer(line);
      }
      List<String> words = Json.read("request", line, HookMessages.Opening.class).arguments();
      session = judgesTrials ? new TrialSession(words) : new HookSession(words);
      return session.opened();

    } catch (ParameterException fault) {
      return HookError.BAD_INPUT.reply(Main.explain(fault));
    } catch (NoOrderFitsException fault) {
      return HookError.NO_ORDER_FITS.reply(String.valueOf(fault.getMessage()));
    } catch (RuntimeException | Error fault) {
      HookError kind =
          Failures.isOutOfMemory(fault)
              ? HookError.OUT_OF_MEMORY
              : Failures.exitCode(fault) == ExitCodes.BAD_INPUT
                  ? HookError.BAD_INPUT
                  : HookError.INTERNAL;
      return kind.reply(Failures.describe(fault));
    }
  }
}
