"""Which flags to try next for one program: the user's, the usual best, then a group at a time."""

import math
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from dovetail_jax._search.flags import Group, Setting, Space
from dovetail_jax._search.judge import Figures
from dovetail_jax.trials import Status

# A prediction cannot tell smaller gains, so the flags that were tried first stay.
_LEAST_GAIN = 0.0025
# Pipelining adds or removes a few kernels at the ends of a loop.
_LEAST_KERNEL_SHARE = 0.93
_TIGHT_SHARE = 0.9
BETTER_FIRST: tuple[Status, ...] = ("ok", "too_large", "may_hang", "failed")
AS_GIVEN = "as given"

# A setting by the index of its group. A group that is left out stays as the user has it.
_Point = Mapping[int, Setting]


@dataclass(frozen=True)
class Proposal:
    label: str
    flags: Mapping[str, Any]


@dataclass(frozen=True)
class Result:
    status: Status
    figures: Figures | None = None

    def beats(self, other: "Result") -> bool:
        if self.status != other.status or not self.figures or not other.figures:
            return BETTER_FIRST.index(self.status) < BETTER_FIRST.index(other.status)
        return self.figures.mean_us < (1 - _LEAST_GAIN) * other.figures.mean_us


@dataclass(frozen=True)
class Round:
    """Trials that may run at once, and a step that no flags are expected to beat."""

    proposals: Sequence[Proposal]
    floor_us: float


Rounds = Generator[Round, Sequence[Result], None]


class Descent:
    """Its rounds depend only on the results that it is sent, so every run makes the same trials."""

    def __init__(self, space: Space, budget: int) -> None:
        self._space = space
        self._budget = budget
        self._groups: list[Group] = []
        self._tried: dict[frozenset[tuple[str, Any]], Result] = {}

    def rounds(self) -> Rounds:
        yield from self._try([{}], floor_us=0)
        own = self._result({})
        # XLA has then rematerialized all that it can, and other flags need more.
        if own.figures and own.figures.peak_bytes > self._space.device_bytes:
            return
        self._groups = self._space.groups(own.figures)
        usual = {index: group.settings[group.usual] for index, group in enumerate(self._groups)}
        # The user's flags may double the kernels, so only the arithmetic at its peak rate is sure.
        peak_us = own.figures.flop_utilization * own.figures.step_us if own.figures else 0
        yield from self._try([usual], _LEAST_KERNEL_SHARE * peak_us)
        if self._is_new(usual):
            return
        starts = [usual, *self._remedies(usual)]
        yield from self._try(starts, _LEAST_KERNEL_SHARE * peak_us)
        # The hook does much of what the usual flags do, and may do it better without them.
        if self._space.is_reordered or self._result(usual).status != "ok":
            starts.insert(0, {})
        if self._result(centre := self._best(starts)).status == "ok":
            yield from self._walk(centre)

    def _remedies(self, usual: _Point) -> list[_Point]:
        def moved(to: Callable[[Group], int | None]) -> _Point:
            return {
                index: usual[index] if (other := to(group)) is None else group.settings[other]
                for index, group in enumerate(self._groups)
            }

        match self._result(usual).status:
            case "too_large":
                first = moved(lambda group: group.leanest if group.is_first_if_tight else None)
                return [first, moved(lambda group: group.leanest)]
            case "may_hang":
                return [moved(lambda group: group.safest)]
            case _:
                return []

    def _walk(self, centre: _Point) -> Rounds:
        """Goes along each group while that gains. Any gain reopens the groups already walked."""
        walked: set[int] = set()
        # The groups' reaches hold only near the usual flags, or under the hook.
        is_far = not centre and not self._space.is_reordered
        while len(self._tried) < self._budget and (moves := self._moves(centre)):
            is_tight = self._is_tight()
            urgent = [one for one in moves if is_tight and self._groups[one].is_first_if_tight]
            index = min(moves, key=lambda one: (one in walked, one not in urgent, one))
            left = [self._groups[one] for one in moves if one not in walked]
            yield from self._try(moves[index], self._floor_us(None if is_tight or is_far else left))
            before, centre = centre, self._best([centre, *moves[index]])
            if centre is before or not self._groups[index].is_ladder:
                walked.add(index)

    def _moves(self, centre: _Point) -> dict[int, list[_Point]]:
        """By group, for those that have something new to try."""
        moves: dict[int, list[_Point]] = {
            index: [{**centre, index: one} for one in group.moves(centre.get(index))]
            for index, group in enumerate(self._groups)
        }
        return {index: points for index, points in moves.items() if any(map(self._is_new, points))}

    def _best(self, points: Sequence[_Point]) -> _Point:
        """Of those that the budget has let be tried, as the first was."""
        best = points[0]
        for point in points:
            if not self._is_new(point) and self._result(point).beats(self._result(best)):
                best = point
        return best

    def _is_tight(self) -> bool:
        """Whether XLA may be rematerializing, so that saving memory can save much time."""
        peak_bytes = max(one.peak_bytes for one in self._figures())
        return peak_bytes > _TIGHT_SHARE * self._space.limit_bytes

    def _figures(self) -> list[Figures]:
        return [one.figures for one in self._tried.values() if one.figures]

    def _floor_us(self, groups_left: Iterable[Group] | None) -> float:
        """The kernels' time, or the step less all that some groups may yet gain."""
        known = self._figures()
        floor_us = _LEAST_KERNEL_SHARE * min((one.kernels_alone_us for one in known), default=0)
        if groups_left is None:
            return floor_us
        share = math.prod(1 - group.reach for group in groups_left)
        return max(floor_us, (1 - _LEAST_GAIN) * share * min(one.mean_us for one in known))

    def _try(self, points: Sequence[_Point], floor_us: float) -> Rounds:
        new = {self._key(point): point for point in points if self._is_new(point)}
        if keys := list(new)[: self._budget - len(self._tried)]:
            results = yield Round([self._proposal(new[key]) for key in keys], floor_us)
            self._tried.update(zip(keys, results, strict=True))

    def _proposal(self, point: _Point) -> Proposal:
        settings = [point[index] for index in sorted(point)]
        labels = [one.label for one in settings if one.label and self._space.flags([one])]
        flags = self._space.flags(settings)
        return Proposal(", ".join(labels) or ("scheduler on" if flags else AS_GIVEN), flags)

    def _key(self, point: _Point) -> frozenset[tuple[str, Any]]:
        return frozenset(self._space.flags(list(point.values())).items())

    def _is_new(self, point: _Point) -> bool:
        return self._key(point) not in self._tried

    def _result(self, point: _Point) -> Result:
        return self._tried[self._key(point)]
