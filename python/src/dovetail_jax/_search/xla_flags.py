"""Reads and writes the variable XLA_FLAGS."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

from dovetail_jax import _options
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
    """The user's flags, and then some compiler options."""
    return _spelled(given() | dict(options))


def refused(options: Options) -> frozenset[str]:
    """The options that are no flags, or are spelled otherwise as flags. XLA aborts on those."""

    def is_taken(some: Options) -> bool:
        reader = "from jaxlib import xla_client; xla_client.CompileOptions()"
        environment = os.environ | {"XLA_FLAGS": _spelled(some)}
        words = [sys.executable, "-P", "-c", reader]
        return subprocess.run(words, env=environment, capture_output=True).returncode == 0

    if not options or is_taken(options):
        return frozenset()
    return frozenset(name for name, value in options.items() if not is_taken({name: value}))


def _spelled(flags: Options) -> str:
    return " ".join(f"--{name}={_value(one)}" for name, one in flags.items())


def _value(value: object) -> str:
    text = _options.as_flag_value(value)
    return shlex.quote(text) if any(mark in text for mark in " \t\n'\"") else text
