"""Which argument of a step is its batch, so that steps of different sizes can be compared."""

import inspect
import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from dovetail_jax._errors import DovetailError
from dovetail_jax._search.orders import Batch

if TYPE_CHECKING:
    import jax

_BATCH_NAME = re.compile(r"batch|token|input|image|img|example|\b(x|xs|data|ids)\b", re.IGNORECASE)
_STATE_NAME = re.compile(r"param|weight|state|model|optim|\b(w|ws)\b", re.IGNORECASE)
# What comes with a batch, but is no measure of it.
_SIDE_NAME = re.compile(r"stats|mask|table|segment|position|length|cache|key|rng", re.IGNORECASE)
# Narrower integers are pixels, masks or quantized weights.
_TOKEN_TYPES = ("int16", "uint16", "int32", "uint32", "int64", "uint64")
# Sequences, or micro-batches of them.
_TOKEN_RANKS = (2, 3)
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
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def is_named_batch(self) -> bool:
        return _BATCH_NAME.search(self.name) is not None

    @property
    def is_side(self) -> bool:
        return _SIDE_NAME.search(self.name) is not None

    @property
    def is_state(self) -> bool:
        return bool(_STATE_NAME.search(self.argument) and not _BATCH_NAME.search(self.argument))

    def likeness(self) -> tuple[int, ...]:
        return (
            not self.is_side,
            not self.is_state,
            self.is_tokens,
            self.is_named_batch,
            not self.is_returned,
            0 if self.is_tokens else self.place,
            self.size,
        )

    def goes_with(self, other: "_Array") -> bool:
        """As labels do with images, or targets with tokens."""
        return all(mine == its for mine, its in zip(self.shape, other.shape, strict=False))


def counted(count: Any) -> Batch:
    if not 0 < float(count) < math.inf:
        raise ValueError(f"expected a count above 0, not {count!r}")
    return Batch(float(count), "item")


def guess(step: Any, specs: Sequence[Any], lowered: "jax.stages.Lowered") -> Batch | None:
    """A batch has a name or a type that tells, and comes last. State is also returned."""
    arrays = [one for one in _arrays(step, specs, lowered) if one.shape and all(one.shape)]
    if not arrays:
        return None
    # Integers with a whole image for each are its labels.
    images = {one.shape[:-_IMAGE_RANK] for one in arrays if not one.is_returned}
    arrays = [replace(one, is_tokens=one.is_tokens and one.shape not in images) for one in arrays]
    best = max(arrays, key=_Array.likeness)
    inputs = [one for one in arrays if not (one.is_side or one.is_state or one.is_returned)]
    rivals = sum(
        one.size
        for one in inputs
        if not one.goes_with(best)
        and (one.is_named_batch or one.is_tokens or not best.is_named_batch)
    )
    if best.is_tokens:
        return Batch(best.size, "token", best.name, rivals=rivals)
    alike = sorted((one.shape for one in [best, *inputs] if one.goes_with(best)), key=len)
    if len(alike[0]) < len(alike[-1]):  # There is one label for each example.
        return Batch(math.prod(alike[0]), "example", best.name, rivals=rivals)
    return Batch(best.shape[0], "example", best.name, best.shape, rivals)


def _arrays(step: Any, specs: Sequence[Any], lowered: "jax.stages.Lowered") -> Iterator[_Array]:
    import jax

    outputs = Counter((one.shape, one.dtype) for one in jax.tree.leaves(lowered.out_info))
    for place, (argument, spec) in enumerate(zip(_names(step, len(specs)), specs, strict=True)):
        for path, leaf in jax.tree.leaves_with_path(spec):
            if hasattr(leaf, "shape") and hasattr(leaf, "dtype"):
                outputs[leaf.shape, leaf.dtype] -= 1
                name = argument + jax.tree_util.keystr(path)
                is_sequences = len(leaf.shape) in _TOKEN_RANKS or "token" in name.lower()
                yield _Array(
                    argument,
                    place,
                    name,
                    tuple(leaf.shape),
                    is_sequences and str(leaf.dtype) in _TOKEN_TYPES,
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
    labels = [label for label, _ in found]
    known = [batch for _, batch in found if batch is not None]
    if not known:
        return [Batch(1, "step")] * len(found)
    if without := [label for label, batch in found if batch is None]:
        raise _ambiguous(f"{without[0]} has no array that could be one")
    batches = _by_example(known) if all(batch.shape for batch in known) else known
    first = batches[0]
    for label, batch in zip(labels, batches, strict=True):
        if (batch.unit, bool(batch.shape)) != (first.unit, bool(first.shape)):
            raise _ambiguous(f"{labels[0]} has {first.name}, and {label} has {batch.name}")
        keeps_pace = math.isclose(batch.rivals * first.count, first.rivals * batch.count)
        if batch.rivals != first.rivals and not keeps_pace:
            raise _ambiguous(
                f"it seems {first.name}, but other inputs differ between {labels[0]} and {label}"
            )
    return batches


def _by_example(batches: Sequence[Batch]) -> list[Batch]:
    """Without labels, an example is what follows the first dimension, or that and a micro-batch."""
    plainest = min(batches, key=lambda batch: len(batch.shape))
    example = plainest.shape[1:]
    for batch in batches:
        ends_alike = batch.shape[len(batch.shape) - len(example) :] == example
        if not ends_alike and math.prod(batch.shape) != math.prod(plainest.shape):
            raise _ambiguous(
                f"{batch.name} is {plainest.shape} or {batch.shape}, which does not show whether"
                " there are more examples or larger ones"
            )
    return [replace(one, count=math.prod(one.shape) / math.prod(example)) for one in batches]


def _ambiguous(why: str) -> DovetailError:
    return DovetailError(
        f"cannot tell how much work a step is: {why}. Give batch=, a function of the step's"
        " arguments that counts it, such as lambda state, tokens: tokens.size",
        "bad_input",
    )
