"""What `dovetail_jax.tune` and `dovetail_jax.scale` return. All times are predicted."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from dovetail_jax._errors import DovetailError
from dovetail_jax.results import Page

Status = Literal["ok", "too_large", "may_hang", "failed"]


@dataclass(frozen=True)
class Trial:
    """One combination of choices under one set of flags. Without a module it has no figures.

    Attributes:
        combination: The place of its choices among all combinations, from 0.
        status: Only a trial that is "ok" can win.
        reason: Why it is not.
        flags: Its flags, in a few words.
        options: Its compiler options, with those that every trial got.
        module: Its compiled module in the cache, which `analyze` and every command read.
        light_step_us: The step if collectives slow kernels as little as has been measured.
        cost_us: What it is ranked by: the geometric mean of its two steps, over `batch`.
        batch: The tokens or examples of a step, on all devices together.
        peak_bytes: The memory of one device.
        bottleneck: What holds the step back most, such as "arithmetic" or "network bandwidth".
        bottleneck_work: What uses that most, such as "all-gather along fsdp".
        bottleneck_us: How much of the step goes to the bottleneck.
    """

    choices: Mapping[str, Any]
    combination: int
    status: Status
    reason: str
    flags: str = ""
    options: Mapping[str, Any] = field(default_factory=dict)
    module: Path | None = field(default=None, compare=False)
    step_us: float | None = None
    light_step_us: float | None = None
    cost_us: float | None = None
    batch: float | None = None
    peak_bytes: int | None = None
    flop_utilization: float | None = None
    bottleneck: str = ""
    bottleneck_work: str = ""
    bottleneck_us: float | None = None

    @property
    def throughput(self) -> float | None:
        """Tokens or examples a second, on all devices together."""
        return self.batch / self.step_us * 1e6 if self.batch and self.step_us else None


@dataclass(frozen=True, repr=False)
class Tuning:
    """The best choices and flags for one cluster. It prints as a ranked table.

    Attributes:
        choices: For `build`.
        options: For `compiler_options`, with those that every trial got.
        xla_flags: The same as a value of XLA_FLAGS, with what that variable held already.
        trials: The winner, then all others from the best to the worst.
        unit: What a batch counts: "token", "example", "item" or "step".
        limit_bytes: The most memory that a trial could need and fit.
        hook: The hook's options if the trials went through it, and otherwise None.
        compiles: How many trials were compiled, and not taken from the cache.
    """

    choices: Mapping[str, Any]
    options: dict[str, Any]
    xla_flags: str
    trials: tuple[Trial, ...]
    cluster: str
    devices: int
    unit: str
    limit_bytes: int
    hook: tuple[str, ...] | None
    notes: tuple[str, ...]
    compiles: int = field(compare=False)
    text: str = field(default="", compare=False)
    page: Page = field(default=Page(""), compare=False)

    @property
    def step_us(self) -> float:
        return self.trials[0].step_us or 0

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        return self.page._repr_html_()


@dataclass(frozen=True)
class Size:
    """One number of one kind of GPU. Unless some trial fits, it has no rates.

    Attributes:
        trials: Ranked as by `tune`. The first gives the figures.
        throughput: Tokens or examples a second.
        efficiency: Each GPU's throughput, as a share of that at the cluster's first size that fits.
        gpu_hours: For the `total` work.
        binds: What holds it back, or why it cannot run, in a few words.
    """

    cluster: str
    devices: int
    fits: bool
    step_us: float | None
    peak_bytes: int | None
    limit_bytes: int
    throughput: float | None
    efficiency: float | None
    gpu_hours: float | None
    binds: str
    trials: tuple[Trial, ...]


@dataclass(frozen=True, repr=False)
class Scaling:
    """A job on several numbers and kinds of GPU. It prints as a table.

    Attributes:
        sizes: By cluster in the order given, and then from the fewest devices to the most.
        total: The tokens or examples that `gpu_hours` is for.
    """

    sizes: tuple[Size, ...]
    unit: str
    total: float
    notes: tuple[str, ...]
    compiles: int = field(compare=False)
    text: str = field(default="", compare=False)
    page: Page = field(default=Page(""), compare=False)

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        return self.page._repr_html_()


class NoTrialWinsError(DovetailError):
    """Every trial is too large, may hang or failed. `trials` has them all."""

    def __init__(self, message: str, trials: tuple[Trial, ...] = ()) -> None:
        super().__init__(message, "no_trial_wins")
        self.trials = trials
