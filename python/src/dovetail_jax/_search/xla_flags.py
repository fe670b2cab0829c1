"""Reads and writes the variable XLA_FLAGS."""

import os
import shlex
from pathlib import Path

from dovetail_jax._errors import DovetailError
from dovetail_jax._search.orders import Options


def given() -> dict[str, str]:
    """The user's flags. As for XLA, a value that does not begin with a dash names a file."""
    text = os.environ.get("XLA_FLAGS", "").strip()
    try:
        words = shlex.split(Path(text).read_text() if text[:1] not in ("", "-") else text)
    except (OSError, ValueError) as error:
        raise DovetailError(f"cannot read XLA_FLAGS={text}: {error}", "bad_input") from None
    parts = (word.removeprefix("--").partition("=") for word in words)
    return {name: value if equals else "true" for name, equals, value in parts}


def for_trials() -> str:
    """Trials would write their dumps over one another's, and over the user's."""
    return _spelled({name: one for name, one in given().items() if not name.startswith("xla_dump")})


def line(options: Options) -> str:
    """The user's flags, with those of some compiler options that are flags too."""
    return _spelled(given() | {name: one for name, one in options.items() if name[:4] == "xla_"})


def _spelled(flags: Options) -> str:
    return " ".join(f"--{name}={_value(one)}" for name, one in flags.items())


def _value(value: object) -> str:
    if isinstance(value, list | tuple):
        value = ",".join(map(str, value))
    text = str(value).lower() if isinstance(value, bool) else str(value)
    return shlex.quote(text) if any(mark in text for mark in " \t\n'\"") else text
