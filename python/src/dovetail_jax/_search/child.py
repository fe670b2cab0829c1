"""What an executor runs. It hands an order to a fresh Python, so that a crash ends only that.

A fresh process also has no hook, back end or GPU memory of the user's.
"""

import contextlib
import os
import pickle
import re
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from dovetail_jax import _job
from dovetail_jax._search.orders import Compile, Failure, Module, Order, Outcome, Setup
from dovetail_jax._search.store import Slot

# The signals with which a program ends itself. Any other came from outside, and may not come again.
_CRASHES = (signal.SIGABRT, signal.SIGSEGV, signal.SIGBUS, signal.SIGFPE, signal.SIGILL)
# XLA's last words, as in "F1231 12:00:00.123456 42 file.cc:10] Check failed: ...".
_FATAL_LINE = re.compile(r"^F\d{4} [^\]]*\] (.*)", re.MULTILINE)

_POLL_S = 0.1
_STOPPED = Failure("the search was stopped", lasts=False)


def fulfil(setup: Setup, order: Order) -> Outcome:
    """A worker that sees the cache fills it itself, so that its work outlives the search."""
    if not isinstance(order, Compile) or not setup.cache.is_dir():
        return _run(setup, order)
    slot = Slot(setup.cache, order.program, order.key(setup))
    with slot.claimed(keep_waiting=lambda: _after_a_pause_goes_on(setup)):
        if (earlier := slot.load()) is not None:
            return earlier
        outcome = _run(setup, order)
        if isinstance(outcome, Module | Failure):
            slot.save(outcome)
        return outcome


def _run(setup: Setup, order: Order) -> Outcome:
    with tempfile.TemporaryDirectory(prefix="dovetail-trial-") as name:
        folder = Path(name)
        (folder / "order").write_bytes(pickle.dumps((setup, order)))
        ending = _run_child(setup, folder)
        answer = folder / "outcome"
        outcome: Outcome = pickle.loads(answer.read_bytes()) if answer.exists() else ending
        return outcome


def stop(setup: Setup) -> None:
    """Ends the work of every worker that sees the cache."""
    with contextlib.suppress(OSError):
        setup.stop_file.touch()


def _after_a_pause_goes_on(setup: Setup) -> bool:
    time.sleep(_POLL_S)
    return not setup.stop_file.exists()


def _run_child(setup: Setup, folder: Path) -> Failure:
    """Gives what to report if the child leaves no outcome."""
    path = [str(Path(entry).absolute()) for entry in sys.path]
    environment = {
        **_job.environment(setup.pool),
        "XLA_FLAGS": setup.xla_flags,
        "JAX_PLATFORMS": "cpu",
        "PYTHONPATH": os.pathsep.join(dict.fromkeys([*path, *setup.import_path])),
        # A program that iterates over a set must be the same program every time.
        "PYTHONHASHSEED": "0",
    }
    if setup.stop_file.exists():
        return _STOPPED
    with (folder / "log").open("wb") as log:
        child = subprocess.Popen(
            [sys.executable, "-P", "-m", "dovetail_jax._search.worker", folder],
            cwd=setup.working_folder if setup.working_folder.is_dir() else None,
            env=environment,
            # It ends when this pipe does. A Ctrl-C is for the search, and is no trial's fault.
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    deadline = time.monotonic() + setup.timeout_s
    try:
        while (status := child.poll()) is None:
            if time.monotonic() > deadline:
                return Failure(f"it took over timeout_s={setup.timeout_s:g}", lasts=False)
            if not _after_a_pause_goes_on(setup):
                return _STOPPED
        return _ending(status, (folder / "log").read_text(errors="replace"))
    finally:
        child.kill()
        child.communicate()


def _ending(status: int, log: str) -> Failure:
    last_words = _FATAL_LINE.findall(log) or log.strip().splitlines()[-1:]
    said = "".join(f": {words}" for words in last_words[:1])
    if status >= 0:
        return Failure(f"its process ended with code {status}{said}", lasts=False)
    name = f"signal {-status}"
    with contextlib.suppress(ValueError):
        name = signal.Signals(-status).name
    if -status in _CRASHES:
        return Failure(f"its process crashed with {name}{said}")
    return Failure(f"its process was ended by {name}, perhaps for want of memory", lasts=False)
