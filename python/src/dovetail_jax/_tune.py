"""Finds the best of a user's choices and of XLA's flags, by compiling and predicting them."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Unpack

from dovetail_jax._search import checks, pages, session, tables, xla_flags
from dovetail_jax._words import File
from dovetail_jax.trials import NoTrialWinsError, Tuning


def tune(
    build: Callable[..., Any],
    devices: int,
    cluster: File | None = None,
    *,
    compiles: int = 12,
    **settings: Unpack[session.Settings],
) -> Tuning:
    """Searches `choices` and XLA's flags for the fastest predicted step that fits and cannot hang.

    Each trial is compiled by XLA for the absent GPUs, in a process of its own. Results stay on
    disk, so that a search resumes where it stopped. Progress goes to the logger `dovetail_jax`.

    Args:
        build: `build(devices, **choices)` returns the jitted step, a tuple of its arguments as
            shapes, and a mesh of those devices.
        devices: The number of GPUs.
        cluster: A built-in cluster's name, or a cluster file. By default the hook's, else "h100".
        compiles: The most sets of flags to try for one combination of choices.
        choices: The values to try for each keyword of `build`, such as `{"tensor": [1, 2, 4]}`.
        options: Compiler options that every trial gets. The search leaves those flags alone.
        batch: A function of the step's arguments that counts its work, such as its tokens. By
            default the batch is found among the arguments.
        hook: Whether trials go through the hook. By default they do while it is enabled.
        memory_limit: The most that a trial may need, if less than JAX's pool, such as "50GiB".
        trip_counts: As for `analyze`.
        kernel_times: As for `analyze`.
        arguments: More options of `dovetail optimize`, such as `["--network-bandwidth=25GB/s"]`.
        executor: Where trials run, such as Dask's `client.get_executor()`. By default here.
        workers: How many run here at once. By default one for each core, up to 8.
        cache: The folder for results. By default `~/.cache/dovetail/trials`.
        timeout_s: How long one trial may take. By default an hour.
        command: As for `enable`.

    Raises:
        TypeError, ValueError: If an argument is wrong, such as a choice without values.
        DovetailError: If `build` fails for all choices, or no trial wins. The code is then
            "bad_input" or "no_trial_wins", and the second has the `trials`.
    """
    size = checks.count("devices", devices, checks.MOST_DEVICES)
    standings = session.run(build, [cluster], [size], compiles, **settings)
    ((arena, trials),) = standings.trials.items()
    winner = trials[0]
    if winner.status != "ok":
        raise NoTrialWinsError(tables.no_winner(trials, size, arena.judge.cluster), trials)
    flags = {name: one for name, one in winner.options.items() if name not in standings.not_flags}
    only_for_jit = (
        f"XLA_FLAGS cannot hold {name} as it is given, so pass it in compiler_options."
        for name in sorted(standings.not_flags)
    )
    tuning = Tuning(
        choices=winner.choices,
        options=dict(winner.options),
        xla_flags=xla_flags.line(flags),
        trials=trials,
        cluster=arena.judge.cluster,
        devices=size,
        unit=standings.unit,
        limit_bytes=arena.judge.limit_bytes,
        hook=arena.hook.arguments if arena.hook else None,
        notes=(*standings.notes, *only_for_jit),
        compiles=standings.compiles,
    )
    return replace(tuning, text=tables.tuning_text(tuning), page=pages.of_tuning(tuning))
