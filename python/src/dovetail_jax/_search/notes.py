"""What a reader must know to trust a search's result."""

from collections.abc import Iterator, Sequence

from dovetail_jax import _units
from dovetail_jax._search.contest import Contest
from dovetail_jax._search.labels import printable
from dovetail_jax._search.orders import Batch

# The command names its own options.
_IN_PYTHON = {"--trip-count": "trip_counts=", "--kernel-time or --profile": "kernel_times="}


def of(contest: Contest, batches: Sequence[Batch], is_unsteady: bool) -> Iterator[str]:
    entrants = contest.entrants
    if faults := contest.passing_faults:
        trials = _units.counted(len(faults), "trial")
        yield f"{trials} might yet win, and a repeat tries again: {printable(min(faults))}"
    yield from _on_work(batches)
    if cut := sum(one.is_cut_short for one in entrants):
        yield (
            f"The search for flags stopped early for {_units.counted(cut, 'combination')} of"
            " choices, too far behind for flags to make up."
        )
    for doubt in dict.fromkeys(doubt for one in entrants for doubt in one.doubts):
        for option, argument in _IN_PYTHON.items():
            doubt = doubt.replace(option, argument)
        yield f"The ranking may be wrong, as {printable(doubt)}."
    if any(one.program.sets_variables for one in entrants if one.program):
        yield (
            "build, or a module that it imports, changes XLA_FLAGS or the pool's share. Trials use"
            " the values at the call, so see that the job does too."
        )
    if is_unsteady:
        yield (
            "build gave another program each time that it ran, so the cache cannot find its trials"
            " again. A constant in it may be random."
        )


def _on_work(batches: Sequence[Batch]) -> Iterator[str]:
    unit, name = batches[0].unit, printable(batches[0].name)
    least, most = min(one.count for one in batches), max(one.count for one in batches)
    if least < most:
        yield f"The batch varies, so trials are compared by their time for each {unit}."
    if name:
        work = f"{_units.amount(least)} to " * (least < most) + _units.counted(most, unit)
        yield f"A step is taken to be {work}, from the argument `{name}`. If not, give batch=."
