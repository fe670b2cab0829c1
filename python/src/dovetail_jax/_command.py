"""Finds and runs the `dovetail` command."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from _dovetail_launcher import own_command
from dovetail_jax._errors import DovetailError

_VARIABLE = "DOVETAIL_COMMAND"
_NAME = "dovetail"


@dataclass(frozen=True)
class Command:
    executable: Path
    # Fixed once, so that relative file names keep their meaning if the program changes folder.
    working_folder: Path


def find_command(given: str | os.PathLike[str] | None) -> Command:
    """Takes the argument, else the environment variable, else this package's own, else PATH."""
    if given is not None:
        found = _named(os.fspath(given), "command=")
    elif os.environ.get(_VARIABLE):
        found = _named(os.environ[_VARIABLE], f"{_VARIABLE}=")
    else:
        found = _own_or_on_path()
    return Command(Path(found).absolute(), Path.cwd())


def _named(name: str, setting: str) -> str:
    found = shutil.which(Path(name).absolute() / _NAME if Path(name).is_dir() else name)
    if found is None:
        raise DovetailError(
            f"{setting}{name} names neither the dovetail command nor a folder that holds it"
        )
    return found


def _own_or_on_path() -> str:
    found = own_command() or shutil.which(_NAME)
    if found is None:
        raise DovetailError(
            "cannot find the dovetail command, which this copy of the package lacks. Install the"
            f" package again with pip, or name the command in {_VARIABLE} or with command="
        )
    return found
