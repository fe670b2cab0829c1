"""Reads and writes the variable XLA_FLAGS."""

import os
import re
import shlex
import subprocess
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from dovetail_jax import _options
from dovetail_jax._errors import DovetailError
from dovetail_jax._search.orders import Options


def given() -> list[tuple[str, str]]:
    """The user's flags, some of which add up if repeated. A value without a dash names a file."""
    text = os.environ.get("XLA_FLAGS", "").strip()
    try:
        words = shlex.split(Path(text).read_text() if text[:1] not in ("", "-") else text)
    except (OSError, ValueError) as error:
        raise DovetailError(f"cannot read XLA_FLAGS={text}: {error}", "bad_input") from None
    parts = (word.removeprefix("--").partition("=") for word in words)
    return [(name, value if equals else "true") for name, equals, value in parts]


def for_trials() -> str:
    """Trials would write their dumps over one another's, and over the user's."""
    return _spelled(flag for flag in given() if not flag[0].startswith("xla_dump"))


def line(options: Options) -> str:
    """Some compiler options, after the user's other flags."""
    return _spelled([*(flag for flag in given() if flag[0] not in options), *options.items()])


def files_read(options: Options) -> Iterator[bytes]:
    """The contents of what flags and options name, such as a profile for XLA's scheduler."""
    for name, value in [*given(), *options.items()]:
        if re.search(r"_(file|filename|path|from)$", name) and "cache" not in name and value:
            path = Path(str(value))
            files = sorted(path.iterdir()) if path.is_dir() else [path]
            yield from (file.read_bytes() for file in files if file.is_file())


def refused(options: Options) -> frozenset[str]:
    """The options that are no flags, or are spelled otherwise as flags. XLA aborts on those."""

    def is_taken(some: Options) -> bool:
        reader = "from jaxlib import xla_client; xla_client.CompileOptions()"
        environment = os.environ | {"XLA_FLAGS": _spelled(some.items())}
        words = [sys.executable, "-P", "-c", reader]
        return subprocess.run(words, env=environment, capture_output=True).returncode == 0

    if not options or is_taken(options):
        return frozenset()
    return frozenset(name for name, value in options.items() if not is_taken({name: value}))


def _spelled(flags: Iterable[tuple[str, object]]) -> str:
    return " ".join(f"--{name}={_value(one)}" for name, one in flags)


def _value(value: object) -> str:
    text = _options.as_flag_value(value)
    return shlex.quote(text) if any(mark in text for mark in " \t\n'\"") else text
