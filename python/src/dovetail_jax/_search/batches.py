"""Which argument of a step is its batch, so that steps of different sizes can be compared."""

import inspect
import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import TYPE_CHECKING, Any

from dovetail_jax._errors import DovetailError
from dovetail_jax._search.orders import Batch

if TYPE_CHECKING:
    import jax

_BATCH_NAME = re.compile(r"batch|token|input|image|example|^(x|xs|data|ids)$", re.IGNORECASE)
_STATE_NAME = re.compile(r"param|weight|state|model|optim|cache|key|rng|^(w|ws)$", re.IGNORECASE)
# Narrower integers are pixels, masks or quantized weights.
_TOKEN_TYPES = ("int16", "uint16", "int32", "uint32", "int64", "uint64")
_IMAGE_RANK = 3


@dataclass(frozen=True)
class _Array:
    argument: str
    place: int
    name: str
    shape: tuple[int, ...]
    is_tokens: bool
    is_returned: bool

    @property
    def has_telling_name(self) -> bool:
        return _BATCH_NAME.search(self.argument) is not None

    def likeness(self) -> tuple[int, ...]:
        return (
            self.has_telling_name or not _STATE_NAME.search(self.argument),
            self.has_telling_name,
            self.is_tokens,
            not self.is_returned,
            math.prod(self.shape) if self.is_tokens else self.place,
            math.prod(self.shape),
        )


def counted(count: Any) -> Batch:
    if not 0 < float(count) < math.inf:
        raise ValueError(f"expected a count above 0, not {count!r}")
    return Batch(float(count), "item", "what batch= counts")


def guess(step: Any, specs: Sequence[Any], lowered: "jax.stages.Lowered") -> Batch | None:
    """A batch has a name or a type that tells, and comes last. State is also returned."""
    arrays = [one for one in _arrays(step, specs, lowered) if one.shape and all(one.shape)]
    if not arrays:
        return None
    # Integers with a whole image for each are its labels.
    images = {one.shape[:-_IMAGE_RANK] for one in arrays if not one.is_returned}
    arrays = [replace(one, is_tokens=one.is_tokens and one.shape not in images) for one in arrays]
    best = max(arrays, key=_Array.likeness)
    if best.is_tokens:
        return Batch(math.prod(best.shape), "token", best.name, best.shape)
    others = sum(math.prod(one.shape) for one in arrays if one is not best and not one.is_returned)
    return Batch(
        best.shape[0], "example", best.name, best.shape, 0 if best.has_telling_name else others
    )


def _arrays(step: Any, specs: Sequence[Any], lowered: "jax.stages.Lowered") -> Iterator[_Array]:
    import jax

    outputs = Counter((one.shape, one.dtype) for one in jax.tree.leaves(lowered.out_info))
    for place, (argument, spec) in enumerate(zip(_names(step, len(specs)), specs, strict=True)):
        for path, leaf in jax.tree.leaves_with_path(spec):
            if hasattr(leaf, "shape") and hasattr(leaf, "dtype"):
                outputs[leaf.shape, leaf.dtype] -= 1
                yield _Array(
                    argument,
                    place,
                    argument + jax.tree_util.keystr(path),
                    tuple(leaf.shape),
                    len(leaf.shape) > 1 and str(leaf.dtype) in _TOKEN_TYPES,
                    outputs[leaf.shape, leaf.dtype] >= 0,
                )


def _names(step: Any, count: int) -> list[str]:
    try:
        parameters = list(inspect.signature(step).parameters.values())
    except (TypeError, ValueError):
        parameters = []
    names = [one.name for one in parameters if one.kind < one.VAR_POSITIONAL][:count]
    return names + [f"args[{place}]" for place in range(len(names), count)]


def comparable(found: Sequence[tuple[str, Batch | None]]) -> list[Batch]:
    """The batches of a job's variants, each of which has a label, in one unit."""
    known = [(label, batch) for label, batch in found if batch is not None]
    if not known:
        return [Batch(1, "step", "the step")] * len(found)
    if without := [label for label, batch in found if batch is None]:
        raise _ambiguous(f"{without[0]} has no array that could be one")
    first_label, first = known[0]
    for label, batch in known:
        if batch.unit != first.unit:
            raise _ambiguous(f"{first_label} has {first.name}, and {label} has {batch.name}")
        if batch.others != first.others and math.prod(batch.shape) == math.prod(first.shape):
            raise _ambiguous(
                f"it seems {first.name}, but other inputs differ between {first_label} and {label}"
            )
    if first.unit != "example":
        return [batch for _, batch in known]
    # An example is what the shapes end with alike, so that micro-batches count too.
    ends = zip(*(reversed(batch.shape[1:]) for _, batch in known), strict=False)
    each = math.prod(sizes[0] for sizes in takewhile(lambda sizes: len(set(sizes)) == 1, ends))
    return [replace(batch, count=math.prod(batch.shape) / each) for _, batch in known]


def _ambiguous(why: str) -> DovetailError:
    return DovetailError(
        f"cannot tell which argument is the batch: {why}. Give batch=, a function of the step's"
        " arguments that counts the work of one step, such as lambda state, tokens: tokens.size",
        "bad_input",
    )
