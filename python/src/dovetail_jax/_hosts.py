"""Keeps the processes of a `jax.distributed` job from running different modules.

Before a module first runs, each process states what it made and under which settings. The first of
them compares the statements and posts the verdict. Waiting there is harmless, since the module's
collectives would wait as well. Waiting at the compilation would not be: one process may compile a
module only to look at it.
"""

import atexit
import functools
import hashlib
import json
import os
import re
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

from dovetail_jax import _log, _seams
from dovetail_jax._errors import DovetailError

# Another process may still be compiling.
_PATIENCE_SECONDS = 3600
# One with other settings is about to call enable(), or is stuck in the module that it has.
_PATIENCE_WITH_OTHER_SETTINGS_SECONDS = 30
_NOTICE_AFTER_SECONDS = 120
_EXIT_SECONDS = 10

_SETTINGS = "dovetail/settings"
_COLLECTIVE = (
    r"(?:all-gather|all-reduce|(?:ragged-)?all-to-all|reduce-scatter|collective-[a-z]+|send|recv)"
)
_MAY_HOLD_ONE = "[a-z]+-start|while|call|conditional"
_COMMUNICATES = re.compile(rf" {_COLLECTIVE}(?:-start)?\(")
_ORDERS_COMMUNICATION = re.compile(
    rf"^\s+(?:ROOT )?(\S+ = .*? (?:{_COLLECTIVE}(?:-start|-done)?|{_MAY_HOLD_ONE}))\((.*)",
    re.MULTILINE,
)
_STREAM_OR_TRIPS = re.compile(r'"(?:communication_domain|known_trip_count)":[^,}]+')


def is_one_of_several() -> bool:
    return _seams.coordinator() is not None


def announce(settings: str) -> None:
    """Lets a process that waits for this one see that it may wait in vain."""
    if coordinator := _seams.coordinator():
        store, index = coordinator
        store.key_value_set(f"{_SETTINGS}/{index}", settings, allow_overwrite=True)


def require_agreement(name: str, processes: Sequence[int], settings: str, text: str) -> None:
    """Raises in every process if they are about to run different modules under this name."""
    if (coordinator := _seams.coordinator()) and _COMMUNICATES.search(text):
        _agreements(*coordinator).require(name, tuple(processes), settings, _communication(text))


def _communication(text: str) -> str:
    """A digest of what must match. Kernels may be tuned, and constants be, as each host likes."""
    computations = (
        [
            [head, *_STREAM_OR_TRIPS.findall(rest)]
            for head, rest in _ORDERS_COMMUNICATION.findall(part)
        ]
        for part in text.split("\n\n")
    )
    return _digest(sorted(filter(None, computations)))


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]


class _Agreements:
    def __init__(self, store: Any, index: int) -> None:
        self._store = store
        self._index = index
        self._lock = threading.Lock()
        # Only a new statement opens a round, as processes need not compile equally often.
        self._stated: dict[tuple[int, ...], dict[str, str]] = defaultdict(dict)

    def require(self, name: str, processes: tuple[int, ...], settings: str, made: str) -> None:
        statement = f"collectives {made} under '{settings}'"
        with self._lock:
            verdicts = self._stated[processes]
            if statement not in verdicts:
                folder = f"dovetail/{_digest(processes)}/{len(verdicts)}"
                verdicts[statement] = self._verdict(folder, processes, statement, settings)
            fault = verdicts[statement]
        if fault:
            _bound_the_exit()
            raise DovetailError(
                f"the processes of this job could reach different orders for {name}, which would"
                f" hang it: {fault}. Call enable() in all of them, at the same point, with the same"
                " arguments and files",
                "hosts_differ",
            )

    def _verdict(self, folder: str, processes: Sequence[int], statement: str, settings: str) -> str:
        """What is wrong; empty if nothing is."""
        self._store.key_value_set(f"{folder}/statements/{self._index}", statement)
        judge = processes[0]
        if self._index != judge:
            return self._await(f"{folder}/verdict", [judge], settings, lambda said: said[judge])

        def compare(said: dict[int, str]) -> str:
            others = (f"process {p} has {said[p]}" for p in processes if said[p] != statement)
            return next((f"process {judge} has {statement}, but {other}" for other in others), "")

        fault = self._await(f"{folder}/statements", processes, settings, compare)
        self._store.key_value_set(f"{folder}/verdict/{judge}", fault)
        return fault

    def _await(
        self,
        folder: str,
        wanted: Sequence[int],
        settings: str,
        decide: Callable[[dict[int, str]], str],
    ) -> str:
        began, noticed = time.monotonic(), False
        while missing := sorted(set(wanted) - set(said := self._read(folder))):
            seconds = time.monotonic() - began
            if seconds > _PATIENCE_WITH_OTHER_SETTINGS_SECONDS:
                theirs = self._read(_SETTINGS)
                for p in missing:
                    if theirs.get(p, settings) != settings:
                        return f"process {self._index} has '{settings}', but {p} has '{theirs[p]}'"
            if seconds > _PATIENCE_SECONDS:
                return f"process {missing[0]} has not come to it in {_PATIENCE_SECONDS} s"
            if seconds > _NOTICE_AFTER_SECONDS and not noticed:
                noticed = True
                _log.warning(f"waiting for process {missing[0]}, which must call enable() too")
            time.sleep(min(1, 0.002 + seconds / 10))
        return decide(said)

    def _read(self, folder: str) -> dict[int, str]:
        entries = self._store.key_value_dir_get(folder)
        return {int(key.rpartition("/")[2]): value for key, value in entries}


_agreements = functools.cache(_Agreements)


@functools.cache
def _bound_the_exit() -> None:
    """On its way out JAX waits minutes for the others, of which one may be stuck in a module."""
    exiting = threading.Event()

    def watch() -> None:
        exiting.wait()
        time.sleep(_EXIT_SECONDS)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
    atexit.register(exiting.set)
