"""What a job's devices and flags say about it. Every host of the job finds the same."""

import functools
import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from dovetail_jax import _log

# By the keys that the `dovetail` command knows them under.
Facts = dict[str, str | int]

_MULTI_STREAMING = "xla_gpu_experimental_enable_collective_multi_streaming"
_STREAMS_WITH_MULTI_STREAMING = 2
_POOL_SHARES = ("XLA_CLIENT_MEM_FRACTION", "XLA_PYTHON_CLIENT_MEM_FRACTION")


def facts(devices: Sequence[Any], compiler_options: Mapping[str, Any]) -> Facts:
    """The facts of a compilation for some devices. CPUs name no GPU, so they count as H100s."""
    first = devices[0]
    # A mesh may take only a part of each host.
    every = first.client.devices()
    found: Facts = {"devices_per_process": _most_alike(device.process_index for device in every)}
    if first.platform == "cpu":
        found["devices_per_domain"] = found["devices_per_process"]
        return found
    found["gpu"] = first.device_kind
    if hasattr(first, "device_memory_bytes_limit"):
        found["memory_bytes"] = min(device.device_memory_bytes_limit for device in devices)
    if hasattr(first, "coords"):
        # The first coordinate is the set of devices that NVLink joins.
        found["devices_per_domain"] = _most_alike(device.coords[0] for device in every)
    if _has_multi_streaming(compiler_options):
        found["collective_streams"] = _STREAMS_WITH_MULTI_STREAMING
    return found


def memory_variables() -> dict[str, str]:
    """The environment's word on the size of JAX's memory pool.

    JAX runs with values that the command refuses. Those are left out, so that the job goes on.
    """
    unified = os.environ.get("TF_FORCE_UNIFIED_MEMORY", "").lower() in ("1", "true")
    found = {}
    for name in _POOL_SHARES:
        if text := os.environ.get(name):
            try:
                share = float(text)
            except ValueError:
                share = 0
            if share > 0 and (share <= 1 or unified):
                found[name] = repr(min(share, 1.0))
            else:
                _warn_of_share(name, text)
    return found


def environment(pool: Mapping[str, str] | None = None) -> dict[str, str]:
    """This process's, for another that is to find the same pool, or that of some variables."""
    others = {name: value for name, value in os.environ.items() if name not in _POOL_SHARES}
    return others | dict(memory_variables() if pool is None else pool)


@functools.cache
def _warn_of_share(name: str, text: str) -> None:
    _log.warning(f"{name}={text} is not a share such as 0.9, so JAX's default pool is assumed")


def _most_alike(values: Iterable[object]) -> int:
    return max(Counter(values).values())


def _has_multi_streaming(compiler_options: Mapping[str, Any]) -> bool:
    from jaxlib import xla_client

    if _MULTI_STREAMING in compiler_options:
        return str(compiler_options[_MULTI_STREAMING]).lower() in ("true", "1")
    # XLA's own reading of XLA_FLAGS. The parts of these options do not keep them alive.
    defaults = xla_client.CompileOptions()
    flags = repr(defaults.executable_build_options.debug_options)
    return re.search(rf"\b{_MULTI_STREAMING}: true", flags) is not None
