"""Refuses bad arguments of `tune` and `scale` before anything is compiled."""

import itertools
import math
import numbers
from collections.abc import Iterable, Mapping, Set
from concurrent.futures import Executor
from typing import Any

# Each is traced, and most are compiled, which takes seconds to minutes.
MOST_PROGRAMS = 1000
MOST_DEVICES = 1 << 20


def combinations(choices: object, arenas: int) -> list[dict[str, Any]]:
    if not isinstance(choices, Mapping | None):
        raise TypeError("choices must be a dict of lists, such as {'tensor': [1, 2, 4]}")
    values = {name: _values(name, given) for name, given in (choices or {}).items()}
    if arenas * math.prod(map(len, values.values())) > MOST_PROGRAMS:
        raise ValueError(
            f"that makes over {MOST_PROGRAMS:,} programs, which is the most that a search takes."
            " Search some choices first, and then the others"
        )
    return [dict(zip(values, one, strict=True)) for one in itertools.product(*values.values())]


def _values(name: object, given: object) -> list[Any]:
    if not isinstance(name, str):
        raise TypeError(f"a choice is named by a keyword of build, and not by {name!r}")
    if isinstance(given, str | bytes | Mapping) or not isinstance(given, Iterable):
        raise TypeError(f"the choice {name!r} needs a list of values, such as [{given!r}]")
    return some(f"the choice {name!r}", given)


def some(what: str, given: Iterable[Any]) -> list[Any]:
    values = list(itertools.islice(given, MOST_PROGRAMS + 1))
    if not values:
        raise ValueError(f"{what} is empty, and needs at least one value")
    return sorted(values, key=repr) if isinstance(given, Set) else values


def count(name: str, value: object, most: float = math.inf) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise TypeError(f"{name} must be a whole number, not {value!r}")
    if not 1 <= int(value) <= most:
        limit = "1 or more" if most == math.inf else f"from 1 to {most:,}"
        raise ValueError(f"{name} must be {limit}, not {value}")
    return int(value)


def amount(name: str, value: object) -> float:
    if not isinstance(value, numbers.Real) or not 0 < float(value) < math.inf:
        raise ValueError(f"{name} must be a number above 0, not {value!r}")
    return float(value)


def functions(build: object, batch: object) -> None:
    if not callable(build):
        raise TypeError(
            "build must be a function of the devices and the choices, which returns the step, its"
            f" arguments and the mesh; it is a {type(build).__name__}"
        )
    if batch is not None and not callable(batch):
        raise TypeError("batch must be a function of the step's arguments, which counts its work")


def executor(given: object, workers: object) -> None:
    if not isinstance(given, Executor | None):
        raise TypeError(
            f"executor must be a concurrent.futures.Executor, not a {type(given).__name__}. Dask"
            " gives one with client.get_executor()"
        )
    if workers is not None:
        count("workers", workers)
        if given is not None:
            raise TypeError("workers counts local processes, so it does not go with an executor")
