"""One call of `tune` or `scale`, from its arguments to its ranked trials."""

import contextlib
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypedDict, Unpack

from dovetail_jax import _hook, _words
from dovetail_jax._command import Command, find_command
from dovetail_jax._errors import DovetailError
from dovetail_jax._search import bench, checks, notes, setups
from dovetail_jax._search.contest import Arena, Contest, Entrant
from dovetail_jax._search.descent import BETTER_FIRST
from dovetail_jax._search.judge import Judge
from dovetail_jax._server import Server
from dovetail_jax._words import File
from dovetail_jax.trials import Trial

_TIMEOUT_S = 3600


class Settings(TypedDict, total=False):
    """The arguments that `tune` and `scale` share; `tune` says what they mean."""

    choices: Mapping[str, Sequence[Any]] | None
    options: Mapping[str, Any] | None
    batch: Callable[..., float] | None
    hook: bool | None
    memory_limit: int | str | None
    trip_counts: int | Mapping[str, int] | None
    kernel_times: Mapping[str, str] | None
    arguments: Sequence[File]
    executor: Executor | None
    workers: int | None
    cache: File | None
    timeout_s: float
    command: File | None


@dataclass(frozen=True)
class Standings:
    """Each arena's trials with the winner first, and what holds for them all."""

    trials: Mapping[Arena, tuple[Trial, ...]]
    unit: str
    notes: tuple[str, ...]
    compiles: int
    not_flags: frozenset[str]


def run(
    build: Callable[..., Any],
    clusters: Sequence[File | None],
    sizes: Sequence[int],
    compiles: int,
    **given: Unpack[Settings],
) -> Standings:
    if unknown := given.keys() - Settings.__optional_keys__:
        raise TypeError(
            f"there is no argument {min(unknown)}=. One for build goes in choices, as a list"
        )
    checks.functions(build, given.get("batch"))
    checks.executor(given.get("executor"), given.get("workers"))
    _words.require_options(given.get("options"))
    budget = checks.count("compiles", compiles)
    timeout_s = checks.amount("timeout_s", given.get("timeout_s", _TIMEOUT_S))
    combinations = checks.combinations(given.get("choices"), len(clusters) * len(sizes))
    with contextlib.ExitStack() as stack:
        opened_clusters = [_open(cluster, given, stack) for cluster in clusters]
        if len({judge.cluster for judge, _ in opened_clusters}) < len(clusters):
            raise ValueError('two of the clusters have one name; change the "name" in a file')
        arenas = [
            Arena(judge, hook, devices) for judge, hook in opened_clusters for devices in sizes
        ]
        options = given.get("options") or {}
        setup = setups.take(build, given.get("batch"), options, given.get("cache"), timeout_s)
        opened = stack.enter_context(
            bench.opened(setup, given.get("executor"), given.get("workers"))
        )
        contest = Contest(opened, arenas, combinations)
        compiler = contest.run(budget)
    batches = [one.batch for one in contest.entrants if one.batch]
    if not batches:
        raise DovetailError(_nothing_traced(contest.entrants), "bad_input")
    return Standings(
        {
            arena: _ranked([one for one in contest.entrants if one.arena is arena])
            for arena in arenas
        },
        batches[0].unit,
        tuple(notes.of(contest, batches, opened.is_unsteady)),
        contest.compiles,
        compiler.not_flags,
    )


def _open(
    cluster: File | None, given: Settings, stack: contextlib.ExitStack
) -> tuple[Judge, _hook.Recipe | None]:
    """The hook's own options count, unless the call gives others."""
    wanted = given.get("hook")
    now = _hook.current() if wanted is None or wanted else None
    command: Command = (
        now.command if now and given.get("command") is None else find_command(given.get("command"))
    )
    if cluster is not None and command.working_folder != Path.cwd() and Path(cluster).is_file():
        # The hook's command stays in the folder in which it was enabled.
        cluster = Path(cluster).absolute()
    words = [
        *(now.arguments if now else ()),
        *_words.named(cluster=cluster, memory_limit=given.get("memory_limit")),
        *_words.listed(given.get("arguments", ())),
    ]
    known = _words.known(given.get("trip_counts"), given.get("kernel_times"))
    judge = Judge(command, [*words, *known])
    stack.callback(judge.close)
    if not (now or wanted):
        return judge, None
    with contextlib.closing(Server(command, words)) as server:
        return judge, _hook.Recipe.of(server, fallback=bool(now and now.fallback))


def _ranked(entrants: Sequence[Entrant]) -> tuple[Trial, ...]:
    """The winner is the best of each entrant's pick, which a gain too small to trust leaves be."""
    leader = min(entrants, key=lambda one: one.best_cost)
    winner = leader.best[1] if leader.best and leader.best[1].status == "ok" else None

    def rank(trial: Trial) -> tuple[float, ...]:
        figure = trial.peak_bytes if trial.status == "too_large" else trial.cost_us
        return trial is not winner, BETTER_FIRST.index(trial.status), figure is None, figure or 0

    return tuple(sorted((trial for one in entrants for trial in one.trials), key=rank))


def _nothing_traced(entrants: Sequence[Entrant]) -> str:
    first = entrants[0]
    if len(entrants) == 1:
        return first.trials[0].reason
    return (
        f"none of the {len(entrants)} programs traces. For {first.label}, {first.trials[0].reason}"
    )
