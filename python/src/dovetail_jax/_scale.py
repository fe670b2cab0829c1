"""Predicts one job on several numbers and kinds of GPU."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Unpack

from dovetail_jax._search import checks, pages, session, tables
from dovetail_jax._search.contest import Arena
from dovetail_jax._words import File
from dovetail_jax.trials import Scaling, Size, Trial

_USUAL_TOTALS = {"token": 1e9, "example": 1e6, "item": 1e6, "step": 1e3}


def scale(
    build: Callable[..., Any],
    devices: Iterable[int],
    clusters: Iterable[File] | None = None,
    *,
    total: float | None = None,
    compiles: int = 1,
    **settings: Unpack[session.Settings],
) -> Scaling:
    """Compiles and predicts a job for each number of each kind of GPU.

    A size at which the job does not fit, or for which `build` fails, gets a row that says so.

    Args:
        build: As for `tune`, whose other keywords this takes too. Each size gets its best choices.
        devices: The numbers of GPUs.
        clusters: Built-in clusters' names, or cluster files. By default the hook's, else "h100".
        total: The work for which to give GPU-hours. By default a billion tokens, or a million
            examples.
        compiles: The most sets of flags to try at each size. With 1 they are yours alone, and 12
            searches them as `tune` does.

    Raises:
        TypeError, ValueError: If an argument is wrong.
        DovetailError: If `build` fails at every size.
    """
    sizes = {checks.count("devices", one, checks.MOST_DEVICES) for one in _list("devices", devices)}
    kinds = [None] if clusters is None else list(dict.fromkeys(_list("clusters", clusters)))
    total = None if total is None else checks.amount("total", total)
    standings = session.run(build, kinds, sorted(sizes), compiles, **settings)
    total = total or _USUAL_TOTALS[standings.unit]
    notes = standings.notes
    if compiles == 1:
        notes += ("XLA's flags are as you have them; compiles=12 searches them at each size.",)
    scaling = Scaling(
        tuple(_sizes(standings.trials, total)), standings.unit, total, notes, standings.compiles
    )
    return replace(scaling, text=tables.scaling_text(scaling), page=pages.of_scaling(scaling))


def _list(name: str, given: object) -> list[Any]:
    if isinstance(given, str | os.PathLike) or not isinstance(given, Iterable):
        raise TypeError(f"{name} must be a list, such as [{given!r}]")
    return checks.some(name, given)


def _sizes(ranked: Mapping[Arena, Sequence[Trial]], total: float) -> Iterator[Size]:
    first_rates: dict[object, float] = {}
    for arena, trials in ranked.items():
        best = trials[0]
        throughput = best.throughput if best.status == "ok" else None
        rate = throughput and throughput / arena.devices
        yield Size(
            cluster=arena.judge.cluster,
            devices=arena.devices,
            fits=best.peak_bytes is not None and best.peak_bytes <= arena.judge.limit_bytes,
            step_us=best.step_us,
            peak_bytes=best.peak_bytes,
            limit_bytes=arena.judge.limit_bytes,
            throughput=throughput,
            efficiency=rate and rate / first_rates.setdefault(arena.judge, rate),
            gpu_hours=rate and total / rate / 3600,
            binds=tables.binding(best),
            trials=tuple(trials),
        )
