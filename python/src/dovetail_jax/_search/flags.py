"""The groups of XLA's flags that the search moves along, and which of them matter to a job.

None of them changes what a step computes, but for the order in which NCCL adds.
"""

import bisect
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from dovetail_jax._options import PIPELINING_MODE
from dovetail_jax._search.judge import Figures, Traffic
from dovetail_jax._search.orders import Options

_SCHEDULER = "xla_gpu_enable_latency_hiding_scheduler"
_DOUBLE_BUFFERING = "xla_gpu_enable_while_loop_double_buffering"
_OVERLAP_LIMIT = "xla_gpu_experimental_parallel_collective_overlap_limit"
_DOMAINS = "xla_gpu_collective_domain_assignment"
_EARLY_STARTS = "xla_gpu_experimental_collective_start_as_early_as_possible"
_GATHERS = ("all-gather", "reduce-scatter")
_KINDS = ("all_gather", "reduce_scatter", "all_reduce")
# Later releases of XLA have a mode where earlier ones have a switch.
_OLDER_NAMES = {f"xla_gpu_pipeline_{kind}": f"xla_gpu_enable_pipelined_{kind}" for kind in _KINDS}

_MIB = 2**20
_BUCKET_BYTES = (0, 32 * _MIB, 256 * _MIB, 2048 * _MIB, 16384 * _MIB)
_SMALL, _MEDIUM, _LARGE = 1, 2, 3
# Flags for a kind of collective can gain little where it takes less of the step than this.
_NOTABLE_SHARE = 0.005


@dataclass(frozen=True)
class Setting:
    """Values for all the flags of a group. `is_default` if XLA does the same without them."""

    label: str
    flags: Options
    is_default: bool = False


@dataclass(frozen=True)
class Group:
    """Flags that move together.

    Attributes:
        usual: The index of the setting that is best for most jobs.
        is_ladder: Whether the settings are sizes, so that only a size's neighbours are tried.
        reach: The share of a step that moving away from the usual setting is taken to save at most.
        leanest: The index of the setting that needs the least memory, if it matters.
        safest: The index of the one that is least likely to hang, if it matters.
        is_first_if_tight: Whether it can gain most where XLA is short of memory.
    """

    settings: tuple[Setting, ...]
    usual: int
    reach: float
    is_ladder: bool = False
    leanest: int | None = None
    safest: int | None = None
    is_first_if_tight: bool = False

    def moves(self, now: Setting | None) -> list[Setting]:
        if not self.is_ladder:
            return [one for one in self.settings if one != now]
        # XLA's own sizes lie between the first two rungs.
        rung = 0.5 if now is None else self.settings.index(now)
        return [one for index, one in enumerate(self.settings) if 0 < abs(index - rung) <= 1][::-1]


@dataclass(frozen=True)
class Space:
    """What may be searched for one program.

    Attributes:
        known: The flags that this XLA has.
        pinned: Those that the user has fixed for every trial.
        inherited: Those in the user's XLA_FLAGS, which a trial must override to be without them.
        is_reordered: Whether the hook will replace XLA's order.
    """

    known: Collection[str]
    pinned: Collection[str]
    inherited: Collection[str]
    is_reordered: bool
    device_bytes: int
    limit_bytes: int

    def groups(self, first: Figures | None) -> list[Group]:
        """By what they are likely to gain. Without first figures, only those that need none."""
        usable = (self._usable(group) for group in self._wanted(first))
        return [group for group in usable if any(one.flags for one in group.settings)]

    def flags(self, settings: Sequence[Setting]) -> dict[str, Any]:
        return {
            name: value
            for setting in settings
            for name, value in setting.flags.items()
            if not setting.is_default or name in self.inherited
        }

    def _wanted(self, first: Figures | None) -> Iterator[Group]:
        if first is None:
            yield from (_LOOPS, _OVERLAP, _SCHEDULING)
            return
        if not _is_notable(first, first.traffic):
            return
        # An iteration bounds the buckets of a loop. Elsewhere large ones leave too much exposed.
        usual = _LARGE if first.loops_communicate else _MEDIUM
        for noun, opcodes in ("gathers", _GATHERS), ("all-reduces", ("all-reduce",)):
            traffic = {one: first.traffic[one] for one in opcodes if one in first.traffic}
            # XLA's own thresholds already let less than that go as one.
            is_much = any(one.bytes > _BUCKET_BYTES[_SMALL] for one in traffic.values())
            if is_much and _is_notable(first, traffic):
                yield _buckets(noun, traffic, usual)
        if first.within_domains and first.across_domains:
            yield _STREAMS
        if first.loops_communicate:
            yield _LOOPS
        if not self.is_reordered:
            yield from (_OVERLAP, _STARTS, _SCHEDULING)

    def _usable(self, group: Group) -> Group:
        settings = (replace(one, flags=dict(self._spelled(one.flags))) for one in group.settings)
        return replace(group, settings=tuple(settings))

    def _spelled(self, flags: Options) -> Iterator[tuple[str, Any]]:
        for name, value in flags.items():
            older = _OLDER_NAMES.get(name, name)
            if name in self.pinned or older in self.pinned:
                continue
            if name in self.known:
                yield name, value
            elif older in self.known:
                yield older, value == f"{PIPELINING_MODE}ON"


def _is_notable(first: Figures, traffic: Mapping[str, Traffic]) -> bool:
    return sum(one.total_us for one in traffic.values()) > _NOTABLE_SHARE * first.step_us


def _buckets(noun: str, traffic: Mapping[str, Traffic], usual: int) -> Group:
    """The sizes up to which XLA sends several arrays in one collective."""
    # Double buffering puts two iterations side by side. Any rung past that changes nothing.
    most_bytes = 2 * max(one.bytes for one in traffic.values())
    rungs = _BUCKET_BYTES[: 1 + bisect.bisect_left(_BUCKET_BYTES, most_bytes)]
    settings = tuple(
        Setting(
            f"{noun} {size // _MIB} MiB" if size else f"{noun} apart",
            {
                # XLA measures a collective by its result, which for a scatter is a device's part.
                f"xla_gpu_{opcode.replace('-', '_')}_combine_threshold_bytes": size
                // (one.group_size if opcode == "reduce-scatter" else 1)
                for opcode, one in traffic.items()
            },
        )
        for size in rungs
    )
    return Group(settings, min(usual, len(settings) - 1), reach=0.05, is_ladder=True, leanest=0)


def _loops(label: str, mode: str, doubled: bool) -> Setting:
    return Setting(
        label, dict.fromkeys(_OLDER_NAMES, PIPELINING_MODE + mode) | {_DOUBLE_BUFFERING: doubled}
    )


def _switch(label: str, name: str, off: object, on: object) -> tuple[Setting, ...]:
    return Setting(f"no {label}", {name: off}, is_default=True), Setting(label, {name: on})


_LOOPS = Group(
    # Without double buffering, what is pipelined is copied in every iteration.
    (_loops("pipelined", "ON", doubled=True), _loops("unpipelined", "OFF", doubled=False)),
    usual=0,
    reach=0.03,
    leanest=1,
    is_first_if_tight=True,
)
_STREAMS = Group(
    _switch("NVLink stream", _DOMAINS, "", "scale_up_fabric"), usual=1, reach=0.01, safest=0
)
_OVERLAP = Group(
    tuple(Setting(f"overlap {n}", {_OVERLAP_LIMIT: n}, is_default=n == 1) for n in (1, 4, 32)),
    usual=2,
    reach=0.01,
    leanest=0,
)
_STARTS = Group(_switch("early starts", _EARLY_STARTS, False, True), usual=0, reach=0.01)
# XLA turns it on by itself only for some GPUs and programs.
_SCHEDULING = Group((Setting("", {_SCHEDULER: True}),), usual=0, reach=0)
