"""Trials on disk: a folder for each program, and in it a module or a failure for each trial."""

import contextlib
import fcntl
import gzip
import json
import os
import tempfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from dovetail_jax._errors import DovetailError
from dovetail_jax._search.orders import Failure, Module

_MODULE = ".hlo.gz"


def open_folder(given: str | os.PathLike[str] | None) -> Path:
    """Fails now, and not after the first compilation."""
    home = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache")
    folder = Path(home / "dovetail/trials" if given is None else given).expanduser().absolute()
    with _writing_to(folder):
        # A module gives away much of a model.
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    return folder


@dataclass(frozen=True)
class Slot:
    """The files of one trial. A damaged one counts as absent."""

    cache: Path
    program: str
    key: str

    @property
    def module_file(self) -> Path:
        return self._file(_MODULE)

    def load(self) -> Module | Failure | None:
        with contextlib.suppress(OSError, EOFError, zlib.error):
            gzipped = self.module_file.read_bytes()
            if gzip.decompress(gzipped):
                return Module(self.program, gzipped)
        # If no flags have compiled the program, the fault may lie with a library since installed.
        if any((self.cache / self.program).glob(f"*{_MODULE}")):
            with contextlib.suppress(OSError, ValueError):
                return Failure(self._file(".failed").read_text("utf-8"))
        return None

    def save(self, outcome: Module | Failure) -> None:
        if isinstance(outcome, Module):
            # Under the program that was really compiled, which an edit may have changed since.
            write_whole(Slot(self.cache, outcome.program, self.key).module_file, outcome.gzipped)
        elif outcome.lasts and not outcome.fatal:
            write_whole(self._file(".failed"), outcome.reason.encode(errors="replace"))

    def load_figures(self, judge: str) -> dict[str, Any] | None:
        with contextlib.suppress(OSError, ValueError):
            return dict(json.loads(self._file(f".{judge}.json").read_bytes()))
        return None

    def save_figures(self, judge: str, figures: Mapping[str, Any]) -> None:
        write_whole(self._file(f".{judge}.json"), json.dumps(figures).encode())

    @contextlib.contextmanager
    def claimed(self, keep_waiting: Callable[[], bool]) -> Iterator[None]:
        """Waits for whoever compiles the same trial, such as a worker of a search since killed."""
        file = self._file(".lock")
        with _writing_to(file):
            file.parent.mkdir(exist_ok=True)
            lock = file.open("w")
        with lock:
            while _is_taken(lock) and keep_waiting():
                pass
            yield

    def _file(self, suffix: str) -> Path:
        return self.cache / self.program / f"{self.key}{suffix}"


def _is_taken(lock: IO[str]) -> bool:
    """Takes it if it is not. Where a file system has no locks, a trial may be compiled twice."""
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def write_whole(file: Path, content: bytes) -> None:
    """A reader, or a search that resumes, sees all of the file or none."""
    partial = file.with_name(f".{os.urandom(8).hex()}.partial")
    with _writing_to(file):
        file.parent.mkdir(exist_ok=True)
        try:
            partial.write_bytes(content)
            partial.replace(file)
        finally:
            partial.unlink(missing_ok=True)


@contextlib.contextmanager
def _writing_to(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise DovetailError(f"cannot write {path}: {error.strerror}", "bad_input") from None
