"""The search among a user's choices, for one or several clusters and sizes at once."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from dovetail_jax import _log, _units
from dovetail_jax._errors import DovetailError
from dovetail_jax._hook import Recipe
from dovetail_jax._search import batches, flags, setups, xla_flags
from dovetail_jax._search.bench import Bench, Verdict
from dovetail_jax._search.descent import Descent, Proposal, Result, Round, Rounds
from dovetail_jax._search.judge import Figures, Judge
from dovetail_jax._search.labels import Labels
from dovetail_jax._search.orders import (
    Batch,
    Compile,
    Compiler,
    Failure,
    Options,
    Probe,
    Program,
    Trace,
    Variant,
)
from dovetail_jax._search.tables import described
from dovetail_jax.trials import Status, Trial


@dataclass(frozen=True, eq=False)
class Arena:
    """The hardware on which some choices compete."""

    judge: Judge
    hook: Recipe | None
    devices: int


@dataclass(eq=False)
class Entrant:
    """One combination of choices in one arena, and its trials so far."""

    arena: Arena
    choices: Mapping[str, Any]
    combination: int
    label: str
    variant: Variant
    program: Program | None = None
    batch: Batch | None = None
    trials: list[Trial] = field(default_factory=list)
    best: tuple[Result, Trial] | None = None
    doubts: dict[str, None] = field(default_factory=dict)
    is_cut_short: bool = False

    def cost(self, step_us: float) -> float:
        """The time for each token or example."""
        assert self.batch is not None
        return step_us / self.batch.count

    @property
    def best_cost(self) -> float:
        figures = self.best[0].figures if self.best and self.best[0].status == "ok" else None
        return self.cost(figures.mean_us) if figures else math.inf


class Contest:
    def __init__(
        self, bench: Bench, arenas: Sequence[Arena], combinations: Sequence[Mapping[str, Any]]
    ) -> None:
        self._bench = bench
        self.compiles = 0
        self.passing_faults: list[str] = []
        self._finished = 0
        self._options: Options = {}
        labels = Labels(combinations)
        self.entrants = [
            Entrant(
                arena,
                choices,
                combination,
                " ".join(
                    [f"{arena.devices} x {arena.judge.cluster}"] * (len(arenas) > 1)
                    + [labels.varied(choices)]
                ).strip(),
                Variant(arena.judge.gpu(), arena.devices, setups.pickled("a choice", choices)),
            )
            for arena in arenas
            for combination, choices in enumerate(combinations)
        ]

    def run(self, budget: int) -> Compiler:
        compiler = self._trace()
        self._options = compiler.given
        searches = {
            entrant: self._descent(entrant, entrant.program, compiler.known, budget)
            for entrant in self.entrants
            if entrant.program is not None and not entrant.trials
        }
        rounds = {entrant: next(search) for entrant, search in searches.items()}
        while rounds:
            results = self._play(rounds)
            rounds = {}
            for entrant, found in results.items():
                try:
                    coming = searches[entrant].send(found)
                except StopIteration:
                    continue
                rivals = (one for one in self.entrants if one.arena is entrant.arena)
                if entrant.cost(coming.floor_us) > min(one.best_cost for one in rivals):
                    entrant.is_cut_short = True
                else:
                    rounds[entrant] = coming
        return compiler

    def _trace(self) -> Compiler:
        """Traces each entrant anew, as only that shows whether its program is still the same."""
        _log.info(f"tracing {_units.counted(len(self.entrants), 'program')}")
        probe = Probe(self.entrants[0].variant.gpu)
        outcomes = dict(
            self._bench.outcomes([probe, *(Trace(one.variant) for one in self.entrants)])
        )
        if isinstance(compiler := outcomes[0], Failure):
            raise DovetailError(f"cannot start XLA for a trial: {compiler.reason}", "internal")
        assert isinstance(compiler, Compiler)
        for index, entrant in enumerate(self.entrants, start=1):
            if isinstance(outcome := outcomes[index], Program):
                entrant.program = outcome
                self._rule_out_if_too_large(entrant, outcome)
            elif isinstance(outcome, Failure):
                self._record(entrant, self._failed(entrant, outcome))
        traced = [(one, one.program.batch) for one in self.entrants if one.program]
        counted = batches.comparable([(one.label, batch) for one, batch in traced])
        for (entrant, _), batch in zip(traced, counted, strict=True):
            entrant.batch = batch
        return compiler

    def _rule_out_if_too_large(self, entrant: Entrant, program: Program) -> None:
        if reason := _excess("its arguments alone need", program.argument_bytes, entrant.arena):
            self._record(entrant, Trial(entrant.choices, entrant.combination, "too_large", reason))

    def _descent(
        self, entrant: Entrant, program: Program, known: Collection[str], budget: int
    ) -> Rounds:
        space = flags.Space(
            known=known,
            pinned={*self._options, *program.own_options},
            inherited=dict(xla_flags.given()),
            is_reordered=entrant.arena.hook is not None,
            device_bytes=entrant.variant.gpu.memory_bytes,
            limit_bytes=entrant.arena.judge.limit_bytes,
        )
        return Descent(space, budget).rounds()

    def _play(self, rounds: Mapping[Entrant, Round]) -> dict[Entrant, list[Result]]:
        turns = [(one, proposal) for one in rounds for proposal in rounds[one].proposals]
        orders = [(self._order(one, proposal), one.arena.judge) for one, proposal in turns]
        ended: dict[int, tuple[Result, Trial]] = {}
        for index, verdict in self._bench.verdicts(orders):
            ended[index] = self._trial(*turns[index], verdict)
            self.compiles += verdict.is_fresh
            self._announce(turns[index][0], ended[index][1], was_kept=not verdict.is_fresh)
        # In the order of the proposals, whichever ended first.
        results: dict[Entrant, list[Result]] = {entrant: [] for entrant in rounds}
        for index, (entrant, _) in enumerate(turns):
            result, trial = ended[index]
            results[entrant].append(result)
            entrant.trials.append(trial)
            entrant.doubts |= dict.fromkeys(result.figures.doubts if result.figures else ())
            if entrant.best is None or result.beats(entrant.best[0]):
                entrant.best = result, trial
        return results

    def _order(self, entrant: Entrant, proposal: Proposal) -> Compile:
        assert entrant.program is not None
        options = {**self._options, **proposal.flags}
        return Compile(entrant.variant, entrant.program.digest, options, entrant.arena.hook)

    def _trial(self, entrant: Entrant, proposal: Proposal, end: Verdict) -> tuple[Result, Trial]:
        tried: dict[str, Any] = {
            "flags": proposal.label,
            "options": self._order(entrant, proposal).options,
            "module": end.module,
        }
        if isinstance(figures := end.outcome, Failure):
            return Result("failed"), self._failed(entrant, figures, **tried)
        status, reason = _standing(figures, entrant.arena)
        assert entrant.batch is not None
        return Result(status, figures), Trial(
            entrant.choices,
            entrant.combination,
            status,
            reason,
            **tried,
            step_us=figures.step_us,
            light_step_us=figures.light_step_us,
            cost_us=entrant.cost(figures.mean_us),
            batch=entrant.batch.count,
            peak_bytes=figures.peak_bytes,
            flop_utilization=figures.flop_utilization,
            bottleneck=figures.bottleneck,
            bottleneck_work=figures.bottleneck_work,
            bottleneck_us=figures.bottleneck_us,
        )

    def _failed(self, entrant: Entrant, failure: Failure, **tried: Any) -> Trial:
        if not failure.lasts:
            self.passing_faults.append(failure.reason)
        return Trial(entrant.choices, entrant.combination, "failed", failure.reason, **tried)

    def _record(self, entrant: Entrant, trial: Trial) -> None:
        entrant.trials.append(trial)
        self._announce(entrant, trial, was_kept=False)

    def _announce(self, entrant: Entrant, trial: Trial, was_kept: bool) -> None:
        self._finished += 1
        what = "; ".join(filter(None, [entrant.label, trial.flags]))
        parts = [f"trial {self._finished}", what, described(trial)]
        _log.info(": ".join(filter(None, parts)) + " (from the cache)" * was_kept)


def _standing(figures: Figures, arena: Arena) -> tuple[Status, str]:
    if figures.hang is not None:
        return "may_hang", figures.hang
    reason = _excess("it needs", figures.peak_bytes, arena)
    return "too_large" if reason else "ok", reason


def _excess(subject: str, needed_bytes: int, arena: Arena) -> str:
    limit_bytes = arena.judge.limit_bytes
    if needed_bytes <= limit_bytes:
        return ""
    needed, limit, over = map(_units.size, (needed_bytes, limit_bytes, needed_bytes - limit_bytes))
    return f"{subject} {needed} of {limit}" + f", {over} too much" * (needed == limit)
