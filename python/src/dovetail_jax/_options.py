"""XLA's options: which ones the installed JAX has, and the values that it takes for them."""

import difflib
import functools
import numbers
import os
import re
import struct
from collections.abc import Mapping
from typing import Any, cast

from dovetail_jax._errors import DovetailError

_TRUTHS = {"true": True, "1": True, "false": False, "0": False}
_KINDS = {
    "bool": "true or false",
    "enum": "one of its named values",
    "float": "a number",
    "int32": "a whole number of 32 bits",
    "int64": "a whole number",
    "string": "a string",
}
# An option spells such a mode in full, and XLA_FLAGS only as "on" or "off".
PIPELINING_MODE = "COLLECTIVE_PIPELINING_MODE_"
_FRACTION = 0.5
# XLA numbers its options in turn, and is near 500.
_FIELD_NUMBERS = range(1, 2000)
_VARINT, _FIXED64, _BYTES, _FIXED32 = 0, 1, 2, 5
_BUILD_OPTIONS_FIELD = _DEBUG_OPTIONS_FIELD = 3


def names() -> frozenset[str]:
    return frozenset(_samples())


def checked(options: Mapping[str, Any] | None) -> dict[str, Any]:
    """Options as JAX takes them, from typed values or from the strings of XLA_FLAGS."""
    if not isinstance(options, Mapping | None):
        raise _bad(f"options must be a dict of XLA's flags, not {options!r}")
    # JAX has a few options of its own, such as optimization_level.
    return {
        str(name): _value(name, value) if str(name).startswith("xla_") else value
        for name, value in (options or {}).items()
    }


def as_flag_value(value: object) -> str:
    """The other way round, for a value that `checked` gave."""
    if isinstance(value, bool) or str(value).startswith(PIPELINING_MODE):
        return str(value).removeprefix(PIPELINING_MODE).lower()
    return str(value)


def refusal(said: str, options: Mapping[str, Any]) -> DovetailError | None:
    """The plain form of an error of a compilation, if one of its options is the cause."""
    if unknown := re.search(r"No such compile option: '(.*)'", said):
        nearest = difflib.get_close_matches(unknown[1], _samples(), n=1, cutoff=0.7)
        hint = f". Did you mean {nearest[0]}?" if nearest else ""
        return _bad(f"the XLA of this JAX has no option {unknown[1]}{hint}")
    for name, value in options.items():
        if wrong := re.search(rf"setting option {re.escape(name)}, .* not a valid (\w+)", said):
            return _bad(f"the option {name} takes {_KINDS.get(wrong[1], wrong[1])}, not {value!r}")
        if said.startswith(f"{value!r} is not a valid"):
            return _bad(f"the option {name} does not take {value!r}")
    return None


def _value(name: str, value: object) -> object:
    """XLA wants each option's exact type or a string, and spells a truth unlike XLA_FLAGS."""
    sample = _samples().get(name)
    if sample == "false":
        if (truth := _TRUTHS.get(str(value).lower())) is None:
            raise _bad(f"the option {name} takes true or false, not {value!r}")
        return truth
    if isinstance(value, str) and (sample or "").startswith(PIPELINING_MODE):
        return PIPELINING_MODE + value.upper().removeprefix(PIPELINING_MODE)
    if isinstance(value, bool | str):
        return value
    if isinstance(value, numbers.Real):
        is_whole = float(value).is_integer() and sample != str(_FRACTION)
        return int(cast("float", value)) if is_whole else float(value)
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, list | tuple):
        return ",".join(map(str, value))
    raise _bad(f"the option {name} does not take {value!r}")


def _bad(why: str) -> DovetailError:
    return DovetailError(why, "bad_input")


@functools.cache
def _samples() -> dict[str, str]:
    """For each option, a value of its type as XLA prints it.

    JAX does not list the options, and XLA prints only those that are set. So this has XLA read a
    proto that sets every field number, in every encoding.
    """
    from jaxlib import xla_client

    values = {
        _VARINT: _varint(0),
        _BYTES: _varint(0),
        _FIXED32: struct.pack("<f", _FRACTION),
        _FIXED64: struct.pack("<d", _FRACTION),
    }
    proto = b"".join(
        _varint(number << 3 | wire) + value
        for number in _FIELD_NUMBERS
        for wire, value in values.items()
    )
    for number in _DEBUG_OPTIONS_FIELD, _BUILD_OPTIONS_FIELD:
        proto = _varint(number << 3 | _BYTES) + _varint(len(proto)) + proto
    # The parts of these options do not keep them alive.
    options = xla_client.CompileOptions.ParseFromString(proto)
    printed = repr(options.executable_build_options.debug_options)
    return dict(re.findall(r"^([a-z]\w+):? (.*)", printed, re.MULTILINE))


def _varint(value: int) -> bytes:
    low, high = value & 0x7F, value >> 7
    return bytes([low | 0x80]) + _varint(high) if high else bytes([low])
