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
import threading
from pathlib import Path

from dovetail_jax._search.orders import Compile, Failure, Module, Order, Outcome, Setup
from dovetail_jax._search.store import Slot

# The signals with which a program ends itself. Any other came from outside, and may not come again.
_CRASHES = (signal.SIGABRT, signal.SIGSEGV, signal.SIGBUS, signal.SIGFPE, signal.SIGILL)
# XLA's last words, as in "F1231 12:00:00.123456 42 file.cc:10] Check failed: ...".
_FATAL_LINE = re.compile(r"^F\d{4} [^\]]*\] (.*)", re.MULTILINE)

_LOCK = threading.Lock()
_RUNNING: dict["subprocess.Popen[bytes]", str] = {}
_STOPPED: set[str] = set()


def fulfil(setup: Setup, order: Order) -> Outcome:
    """A worker that sees the cache fills it itself, so that its work outlives the search."""
    if not isinstance(order, Compile) or not setup.cache.is_dir():
        return _run(setup, order)
    slot = Slot(setup.cache, order.program, order.key(setup.options))
    with slot.claimed():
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


def stop(search: str) -> None:
    """Ends what this process has started for a search."""
    with _LOCK:
        _STOPPED.add(search)
        for child, owner in _RUNNING.items():
            if owner == search:
                child.kill()


def _run_child(setup: Setup, folder: Path) -> Failure:
    """Gives what to report if the child leaves no outcome."""
    path = [str(Path(entry).absolute()) for entry in sys.path]
    environment = {
        **os.environ,
        **setup.environment,
        "JAX_PLATFORMS": "cpu",
        "PYTHONPATH": os.pathsep.join(dict.fromkeys([*path, *setup.import_path])),
        # A program that iterates over a set must be the same program every time.
        "PYTHONHASHSEED": "0",
    }
    with _LOCK, (folder / "log").open("wb") as log:
        if setup.search in _STOPPED:
            return Failure("the search was stopped", lasts=False)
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
        _RUNNING[child] = setup.search
    try:
        return _ending(child.wait(setup.timeout_s), (folder / "log").read_text(errors="replace"))
    except subprocess.TimeoutExpired:
        return Failure(f"it took over timeout_s={setup.timeout_s:g}", lasts=False)
    finally:
        with _LOCK:
            del _RUNNING[child]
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
