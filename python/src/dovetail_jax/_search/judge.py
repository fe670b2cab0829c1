"""Predicts and checks the trials' modules, in one `dovetail serve`."""

import contextlib
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from dovetail_jax import _records
from dovetail_jax._command import Command
from dovetail_jax._errors import DovetailError
from dovetail_jax._gpus import GPUS, Gpu
from dovetail_jax._search.orders import digest
from dovetail_jax._search.store import Slot
from dovetail_jax._server import Server


@dataclass(frozen=True)
class Traffic:
    """The collectives of one opcode. `bytes` counts one execution of each."""

    total_us: float
    bytes: int
    group_size: int


@dataclass(frozen=True)
class Figures:
    """The command's reply for one module."""

    step_us: float
    light_step_us: float
    kernels_alone_us: float
    peak_bytes: int
    flop_utilization: float
    bottleneck: str
    bottleneck_work: str
    bottleneck_us: float
    traffic: Mapping[str, Traffic]
    loops_communicate: bool
    within_domains: bool
    across_domains: bool
    doubts: tuple[str, ...]
    hang: str | None = None

    @property
    def mean_us(self) -> float:
        """What trials are ranked by. How much collectives slow kernels is the least sure figure."""
        return math.sqrt(self.step_us * self.light_step_us)


class Judge:
    def __init__(self, command: Command, arguments: Sequence[str]) -> None:
        self._server = Server(command, arguments, mode=["--trials"])
        self.close = self._server.close
        self.cluster = str(self._server.opening["cluster"])
        self.limit_bytes = int(self._server.opening["limit_bytes"])
        self._key = digest(self._server.settings)

    def gpu(self) -> Gpu:
        """The cluster as XLA is to see it."""
        facts = self._server.opening
        alike = [gpu for name, gpu in GPUS.items() if name.split("-")[0] == facts["gpu_model"]]
        if not alike:
            raise DovetailError(
                f"XLA must know which GPU to compile for, and the gpu_model of {self.cluster} is"
                f" '{facts['gpu_model']}'. Set it in the file to the nearest of"
                f" {', '.join(name for name in GPUS if '-' not in name)}",
                "unknown_gpu",
            )
        return replace(
            min(alike, key=lambda gpu: abs(gpu.memory_bytes - facts["memory_bytes"])),
            memory_bytes=facts["memory_bytes"],
            devices_per_host=facts["devices_per_host"],
            hosts_per_domain=max(1, facts["devices_per_domain"] // facts["devices_per_host"]),
        )

    def figures(self, slot: Slot) -> Figures:
        with contextlib.suppress(TypeError):  # If nothing is stored, or not all.
            return _records.build(Figures, slot.load_figures(self._key) or {})
        reply = self._server.ask({"file": str(slot.module_file)})
        slot.save_figures(self._key, reply)
        return _records.build(Figures, reply)
