"""From the command's JSON to frozen dataclasses, by their annotations."""

import dataclasses
import functools
import types
import typing
from collections.abc import Mapping
from typing import Any, TypeVar

_Record = TypeVar("_Record")


def build(record: type[_Record], values: Mapping[str, Any]) -> _Record:
    """A key without a field is passed over: a later command may add some."""
    kinds = _kinds_of_fields(typing.cast("type", record))
    return record(**{key: _value(kinds[key], values[key]) for key in values if key in kinds})


@functools.cache
def _kinds_of_fields(record: type) -> dict[str, Any]:
    return typing.get_type_hints(record)


def _value(kind: Any, value: Any) -> Any:
    if value is None:
        return None
    if isinstance(kind, types.UnionType):
        return _value(typing.get_args(kind)[0], value)
    if typing.get_origin(kind) is tuple:
        return tuple(_value(typing.get_args(kind)[0], one) for one in value)
    if typing.get_origin(kind) is Mapping:
        return {key: _value(typing.get_args(kind)[1], one) for key, one in value.items()}
    if isinstance(kind, type) and dataclasses.is_dataclass(kind):
        return build(kind, value)
    return value
