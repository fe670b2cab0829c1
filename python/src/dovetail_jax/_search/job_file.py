"""The functions of a file that the shell names."""

import contextlib
import functools
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from dovetail_jax._errors import DovetailError
from dovetail_jax._search import faults

_MODULE = "dovetail_job"


@dataclass(frozen=True)
class _InFile:
    """Travels by name, and runs the file wherever it is called."""

    file: Path
    name: str

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        return getattr(_module(self.file), self.name)(*arguments, **named)


def function(file: Path, name: str) -> Callable[..., Any]:
    """Runs the file here too, so that the variables and the hook that it sets count."""
    try:
        # The output is for the result.
        with contextlib.redirect_stdout(sys.stderr):
            module = _module(file.absolute())
    except (Exception, SystemExit) as error:
        raise DovetailError(f"{file} raised {faults.described(error)}", "bad_input") from None
    if not callable(getattr(module, name, None)):
        raise DovetailError(f"{file} defines no function {name}", "bad_input")
    return _InFile(file.absolute(), name)


@functools.cache
def _module(file: Path) -> ModuleType:
    """As Python would run a script, but not as `__main__`."""
    sys.path.insert(0, str(file.resolve().parent))
    sys.argv = [str(file)]
    module = sys.modules[_MODULE] = ModuleType(_MODULE)
    module.__file__ = str(file)
    exec(compile(file.read_bytes(), file, "exec"), vars(module))
    return module
