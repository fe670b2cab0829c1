"""The words and the tables of a search's result, for the text and the page alike."""

import shlex
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

from dovetail_jax import _units
from dovetail_jax._search.descent import AS_GIVEN
from dovetail_jax._search.labels import Labels, printable
from dovetail_jax.trials import Scaling, Status, Trial, Tuning

# The page and `trials` have them all.
_MOST_TEXT_ROWS = 15
FAULTS: Mapping[Status, str] = {
    "too_large": "does not fit",
    "may_hang": "may hang",
    "failed": "failed",
}


@dataclass(frozen=True)
class Table:
    """Columns whose heading is in `words` hold words, and the others figures."""

    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    words: Collection[str]

    @staticmethod
    def of(rows: Sequence[Mapping[str, str]], words: Collection[str]) -> "Table":
        """Without the columns that are empty."""
        headings = [name for name in (rows[0] if rows else ()) if any(row[name] for row in rows)]
        return Table(headings, [[row[name] for name in headings] for row in rows], words)

    def text(self, most_rows: int | None = None) -> str:
        rows = [self.headings, *self.rows[:most_rows]]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = [
            "  ".join(
                cell.ljust(width) if heading in self.words else cell.rjust(width)
                for cell, width, heading in zip(row, widths, self.headings, strict=True)
            ).rstrip()
            for row in rows
        ]
        left = len(self.rows) + 1 - len(rows)
        return "\n".join(lines + [f"... and {left} more"] * bool(left))


def described(trial: Trial) -> str:
    if trial.status != "ok":
        return f"{FAULTS[trial.status]}: {printable(trial.reason)}"
    return f"predicted {_units.time(trial.step_us or 0)}, {_units.size(trial.peak_bytes or 0)}"


def binding(trial: Trial) -> str:
    if trial.status != "ok":
        return described(trial)
    share = (trial.bottleneck_us or 0) / (trial.step_us or 1)
    return f"{trial.bottleneck}, {share:.0%} of the step: {printable(trial.bottleneck_work)}"


def no_winner(trials: Sequence[Trial], devices: int, cluster: str) -> str:
    counts = Counter(trial.status for trial in trials)
    opening = "nothing fits" if counts.keys() == {"too_large"} else "no trial can win"
    remedy = (
        " Use more devices, shard or rematerialize more, or shrink the batch."
        " XLA_PYTHON_CLIENT_MEM_FRACTION sets the share of a GPU that JAX takes."
    )
    return (
        f"{opening} on {devices} x {cluster}.{remedy * bool(counts['too_large'])}\n\n"
        f"{losers(trials).text(_MOST_TEXT_ROWS)}"
    )


def tuning_headline(tuning: Tuning) -> str:
    best = tuning.trials[0]
    choices = Labels.of(tuning.trials).every(tuning.choices)
    own = next(
        (
            one
            for one in tuning.trials
            if one.combination == best.combination and one.flags == AS_GIVEN
        ),
        best,
    )
    if own is best:
        has_rivals = sum(one.combination == best.combination for one in tuning.trials) > 1
        gain = "No other flags beat yours." if has_rivals else "No other flags were tried."
    elif own.status != "ok":
        gain = f"With your flags it {FAULTS[own.status]}."
    else:
        gain = f"With your flags it takes {_units.time(own.step_us or 0)}."
    hook = "" if tuning.hook is None else " with the hook"
    return (
        f"Best on {tuning.devices} x {tuning.cluster}{hook}:"
        f" {choices + ', ' if choices else ''}a predicted step of {_units.time(tuning.step_us)} in"
        f" {_units.size(best.peak_bytes or 0)} of {_units.size(tuning.limit_bytes)}. {gain}"
    )


def ranking(tuning: Tuning) -> Table:
    labels = Labels.of(tuning.trials)
    least_us = tuning.trials[0].cost_us or 0
    rows = [
        {
            "#": str(rank),
            "Choices": labels.varied(trial.choices),
            "Step": _if_known(_units.time, trial.step_us),
            "Light": _if_known(_units.time, trial.light_step_us),
            _rate_heading(tuning.unit): _if_known(_units.amount, trial.throughput),
            "Behind": f"{(trial.cost_us or 0) / least_us - 1:+.1%}"
            if rank > 1 and least_us
            else "",
            "Memory": _if_known(_units.size, trial.peak_bytes),
            "Utilization": _if_known("{:.1%}".format, trial.flop_utilization),
            "Flags": trial.flags,
        }
        for rank, trial in enumerate(tuning.trials, start=1)
        if trial.status == "ok"
    ]
    return Table.of(rows, words=("Choices", "Flags"))


def losers(trials: Sequence[Trial]) -> Table:
    labels = Labels.of(trials)
    rows = [
        {"Choices": labels.varied(one.choices), "Flags": one.flags, "Ruled out": described(one)}
        for one in trials
        if one.status != "ok"
    ]
    return Table.of(rows, words=("Choices", "Flags", "Ruled out"))


def pastes(tuning: Tuning) -> dict[str, str]:
    """What to paste, by its caption."""
    options = "".join(f"\n    {name!r}: {value!r}," for name, value in tuning.options.items())
    found = {
        "In the shell": f"export XLA_FLAGS={shlex.quote(tuning.xla_flags)}"
        * bool(tuning.xla_flags),
        "Or add these to jax.jit": f"compiler_options={{{options}\n}}" * bool(options),
    }
    if tuning.hook is not None:
        words = [word for word in tuning.hook if word != "--effort=normal"]
        found["The hook"] = f"dovetail_jax.enable({f'options={words!r}' * bool(words)})"
    return {caption: text for caption, text in found.items() if text}


def tuning_notes(tuning: Tuning) -> list[str]:
    return [
        "Light is the step if collectives slow kernels little. Trials rank by the mean of both.",
        *tuning.notes,
    ]


def tuning_text(tuning: Tuning) -> str:
    parts = [
        tuning_headline(tuning),
        ranking(tuning).text(_MOST_TEXT_ROWS),
        losers(tuning.trials).text(_MOST_TEXT_ROWS),
        *(f"{caption}:\n{text}" for caption, text in pastes(tuning).items()),
        "\n".join(tuning_notes(tuning)),
    ]
    return "\n\n".join(filter(None, parts))


def scaling_headline(scaling: Scaling) -> str:
    running = [size for size in scaling.sizes if size.throughput]
    if not running:
        return "The job runs at none of these sizes."
    fastest = max(running, key=lambda size: size.throughput or 0)
    cheapest = min(running, key=lambda size: size.gpu_hours or 0)
    return (
        f"Predicted for {_units.counted(scaling.total, scaling.unit)}:"
        f" {fastest.devices} x {fastest.cluster} is fastest, and"
        f" {cheapest.devices} x {cheapest.cluster} takes the fewest GPU-hours."
    )


def sizes(scaling: Scaling) -> Table:
    labels = Labels.of(trial for size in scaling.sizes for trial in size.trials)
    is_searched = any(
        one.flags not in ("", AS_GIVEN) for size in scaling.sizes for one in size.trials
    )
    rows = [
        {
            "Cluster": printable(size.cluster),
            "Devices": str(size.devices),
            "Choices": labels.varied(size.trials[0].choices),
            "Step": _if_known(_units.time, size.step_us),
            _rate_heading(scaling.unit): _if_known(_units.amount, size.throughput),
            "Efficiency": _if_known("{:.0%}".format, size.efficiency),
            "GPU-hours": _if_known(_units.amount, size.gpu_hours),
            "Memory": _if_known(_units.size, size.peak_bytes),
            "Fits": "yes" if size.fits else "no" * (size.trials[0].status != "failed"),
            "Flags": size.trials[0].flags * is_searched,
            "What binds": size.binds,
        }
        for size in scaling.sizes
    ]
    return Table.of(rows, words=("Cluster", "Choices", "Fits", "Flags", "What binds"))


def scaling_text(scaling: Scaling) -> str:
    parts = [scaling_headline(scaling), sizes(scaling).text(), "\n".join(scaling.notes)]
    return "\n\n".join(filter(None, parts))


def _rate_heading(unit: str) -> str:
    return f"{unit.capitalize()}s/s"


def _if_known(spell: Callable[[float], str], figure: float | None) -> str:
    return "" if figure is None else spell(figure)
