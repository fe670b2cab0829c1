"""From Python's arguments to the options of the `dovetail` command."""

import os
from collections.abc import Iterator, Mapping, Sequence

File = str | os.PathLike[str]


def named(**values: object) -> list[str]:
    return [
        f"--{name.replace('_', '-')}={_word(value)}"
        for name, value in values.items()
        if value is not None
    ]


def known(trip_counts: object, kernel_times: object) -> list[str]:
    """What the user knows and a module does not show."""
    return [*_repeated("trip-count", trip_counts), *_repeated("kernel-time", kernel_times)]


def listed(arguments: Sequence[object]) -> list[str]:
    if isinstance(arguments, str):
        raise TypeError(f"arguments must be a list, not the string {arguments!r}")
    return [_word(one) for one in arguments]


def require_options(options: object) -> None:
    if not isinstance(options, Mapping | None):
        raise TypeError("options must be a dict of XLA's flags; the command's go in arguments=")


def _word(value: object) -> str:
    return os.fspath(value) if isinstance(value, os.PathLike) else str(value)


def _repeated(option: str, values: object) -> Iterator[str]:
    if isinstance(values, Mapping):
        yield from (f"--{option}={key}={value}" for key, value in values.items())
    elif values is not None:
        yield f"--{option}={values}"
