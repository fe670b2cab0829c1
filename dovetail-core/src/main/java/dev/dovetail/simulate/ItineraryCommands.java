package dev.dovetail.simulate;

import dev.dovetail.model.Load;
import dev.dovetail.model.Prices;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.Thunk;
import dev.dovetail.plan.follow.Event;
import dev.dovetail.plan.follow.Operation;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;

/** Prices the events of devices that were followed through a plan. */
final class ItineraryCommands {
  /** An async call is queued whole, so a longer one counts as one piece of work with no peers. */
  private static final int MAX_SPAWNED = 20_000;

  private final Prices prices;
  private final BlockTimes blocks;

  /** Cohorts that differ only in their peers share one itinerary, and so one program. */
  private final IdentityHashMap<List<Event>, List<Command>> programs = new IdentityHashMap<>();

  private final Map<Event.Run, Command> runs = new HashMap<>();

  ItineraryCommands(Prices prices, BlockTimes blocks) {
    this.prices = prices;
    this.blocks = blocks;
  }

  List<Command> of(List<Event> itinerary) {
    return programs.computeIfAbsent(itinerary, this::commands);
  }

  private List<Command> commands(List<Event> events) {
    var commands = new ArrayList<Command>(events.size());
    for (Event event : events) {
      switch (event) {
        case Event.Run run -> commands.add(runs.computeIfAbsent(run, this::run));
        case Event.Enter(Block block, int id) -> {
          if (block.thunk(id).bypassesQueue()) {
            commands.add(new Command.Drain());
          }
        }
        case Event.Issue issue -> {
          if (site(issue.operation()).thunk().bypassesQueue()) {
            commands.add(new Command.Drain());
          }
          commands.add(issue(issue));
        }
        case Event.Spawn spawn -> commands.add(spawn(spawn));
        case Event.Await await -> commands.add(new Command.Await(site(await.operation())));
        case Event.AwaitCarried done ->
            commands.add(new Command.AwaitCarried(new ThunkRef(done.block(), done.id())));
        case Event.Repeat loop ->
            commands.add(
                new Command.Repeat(
                    new ThunkRef(loop.block(), loop.id()), loop.count(), commands(loop.body())));
        case Event.Endless _ ->
            throw new IllegalStateException("a timed itinerary ends every loop");
      }
    }
    return commands;
  }

  private Command run(Event.Run run) {
    var site = new ThunkRef(run.block(), run.id());
    return new Command.Run(site, blocks.micros(site), prices.load(run.block(), run.id()));
  }

  /** A thunk with several communications issues each by itself, with an even part of its time. */
  private Command issue(Event.Issue issue) {
    ThunkRef site = site(issue.operation());
    boolean meets = issue.operation().communication().isPresent();
    return new Command.Issue(
        site,
        stream(issue),
        blocks.micros(site) / (meets ? site.thunk().communications().size() : 1),
        prices.load(site.block(), site.id()),
        meets ? issue : null);
  }

  private Command spawn(Event.Spawn spawn) {
    ThunkRef site = site(spawn.call().operation());
    List<Command> program = commands(spawn.program());
    if (prices.opened(site.block(), site.id()).isEmpty() || length(program) > MAX_SPAWNED) {
      return issue(spawn.call());
    }
    int stream = ((Thunk.Start) site.thunk()).stream();
    var queued = new ArrayList<>(onStream(program, stream));
    queued.add(new Command.Issue(site, stream, 0, Load.NONE, null));
    return new Command.Spawn(site, queued);
  }

  /** A program that waits for nothing itself, as a stream takes the compute stream's part. */
  private static List<Command> onStream(List<Command> program, int own) {
    var queued = new ArrayList<Command>();
    for (Command command : program) {
      switch (command) {
        case Command.Run(ThunkRef site, double micros, Load load) -> {
          queued.add(new Command.Issue(site, own, micros, load, null));
          queued.add(new Command.FenceFor(site, own, new Command.Await(site)));
        }
        case Command.Issue issue when issue.stream() == Command.OWN_STREAM ->
            queued.add(
                new Command.Issue(
                    issue.site(), own, issue.micros(), issue.load(), issue.meeting()));
        case Command.Issue issue ->
            queued.addAll(
                List.of(new Command.FenceAfter(issue.site(), issue.stream(), own), issue));
        case Command.Spawn call ->
            queued.addAll(
                List.of(
                    new Command.FenceAfter(
                        call.site(), ((Thunk.Start) call.site().thunk()).stream(), own),
                    call));
        case Command.Await await -> queued.add(new Command.FenceFor(await.start(), own, await));
        case Command.AwaitCarried await ->
            queued.add(new Command.FenceFor(await.done(), own, await));
        case Command.Repeat loop ->
            queued.add(new Command.Repeat(loop.loop(), loop.count(), onStream(loop.body(), own)));
        case Command.Drain _, Command.Restart _, Command.FenceAfter _, Command.FenceFor _ -> {}
      }
    }
    return queued;
  }

  /** How many commands a program performs. */
  private static double length(List<Command> program) {
    return program.stream()
        .mapToDouble(command ->
            switch (command) {
              case Command.Repeat loop -> (double) loop.count() * length(loop.body());
              case Command.Spawn call -> length(call.program());
              default -> 1;
            })
        .sum();
  }

  private static int stream(Event.Issue issue) {
    return issue.stream() == Event.COMPUTE_STREAM ? Command.OWN_STREAM : issue.stream();
  }

  private static ThunkRef site(Operation operation) {
    return new ThunkRef(operation.block(), operation.id());
  }
}
