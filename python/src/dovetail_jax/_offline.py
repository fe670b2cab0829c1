"""Compiles to the text that the command reads, also for a GPU cluster with no GPU at hand."""

import contextlib
import functools
import math
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from dovetail_jax import _absent, _job, _meshes, _options, _refusals, _seams
from dovetail_jax._errors import DovetailError
from dovetail_jax._gpus import GPUS, Gpu

# JAX is imported only when it is needed, so that a script can first set its variables.
if TYPE_CHECKING:
    import jax

_SKIP_DRIVER_CHECK = "JAX_SKIP_CUDA_CONSTRAINTS_CHECK"
WITHOUT_A_DEVICE: dict[str, Any] = {
    # Autotuning runs kernels.
    "xla_gpu_autotune_level": 0,
    # A library such as Transformer Engine may register its kernels only where it finds a GPU.
    "xla_gpu_mock_custom_calls": True,
    "xla_gpu_cudnn_deviceless_compilation_mode": "CUDNN_DEVICELESS_COMPILATION_AUTO",
}
# The user's line may lie far out from a library's. And a cached module has the lines of whichever
# version of the script compiled it first.
_TRUE_SOURCES = {
    "jax_include_full_tracebacks_in_locations": True,
    "jax_traceback_in_locations_limit": -1,
    "jax_compilation_cache_include_metadata_in_key": True,
}


def gpu_devices(count: int, gpu: str = "h100") -> list[Any]:
    """Returns `count` JAX devices that can be compiled for but not run on, to make a mesh of.

    It needs JAX's CUDA plugin, but neither a GPU nor a driver.

    Args:
        count: The number of GPUs.
        gpu: The name of one of Dovetail's built-in clusters.

    Raises:
        DovetailError: If JAX has not loaded its CUDA plugin.
    """
    if gpu not in GPUS:
        raise ValueError(f"unknown GPU {gpu!r}; choose from {', '.join(GPUS)}")
    if count < 1:
        raise ValueError(f"count must be 1 or more, not {count}")
    return absent_devices(count, GPUS[gpu])


def absent_devices(count: int, model: Gpu) -> list[Any]:
    from jax.experimental import topologies

    per_host = min(count, model.devices_per_host)
    hosts_per_domain = min(math.ceil(count / per_host), model.hosts_per_domain)
    domains = math.ceil(count / (per_host * hosts_per_domain))
    try:
        with _without_driver_check():
            topology = topologies.get_topology_desc(
                platform="cuda",
                topology=f"{domains}x{hosts_per_domain}x{per_host}",
                target_config=model.target_config(),
            )
    except NotImplementedError as error:
        raise DovetailError(
            "compiling for GPUs needs JAX's CUDA plugin: pip install 'jax[cuda12]', on Linux. If it"
            " is installed, JAX dropped it for want of a GPU: call gpu_devices before any other use"
            " of JAX, or set JAX_PLATFORMS=cpu",
            "unsuitable_jax",
        ) from error
    _absent.introduce(topology.devices[0])
    return topology.devices[:count]


def compile_for(
    function: Callable[..., Any],
    *specs: Any,
    mesh: "jax.sharding.Mesh",
    options: Mapping[str, Any] | None = None,
) -> str:
    """Returns XLA's optimized module for a call of `function` on `mesh`, as text for `dovetail`.

    Nothing runs, and no array is allocated. Kernels are not autotuned. If the hook is enabled, the
    module is in Dovetail's order. Its header names the GPU, so the commands need no `--cluster`.

    Args:
        function: A function, or what `jax.jit` made of one, with its shardings and donations.
        specs: The arguments, with a `jax.ShapeDtypeStruct` for each array.
        mesh: A mesh of `gpu_devices`.
        options: XLA's flags for this compilation, as for `compiler_options`. A value may also be
            a string, as in `XLA_FLAGS`.

    Raises:
        DovetailError: If an option is wrong, or the step needs a library that is missing or a GPU.
    """
    return compile_lowered(lower(function, specs, mesh), options)


def lower(
    function: Callable[..., Any], specs: Sequence[Any], mesh: "jax.sharding.Mesh | None"
) -> "jax.stages.Lowered":
    import jax

    _hide_own_frames()
    jitted: Any = function
    with _true_sources(), contextlib.ExitStack() as scope:
        scope.enter_context(_absent.aimed_at(specs) if mesh is None else jax.set_mesh(mesh))
        if _absent.is_equinox_jit(function):
            scope.enter_context(_absent.specs_as_equinox_arrays())
        elif not isinstance(function, jax.stages.Wrapped):
            jitted = jax.jit(function)
        return cast("jax.stages.Lowered", unwrapped(jitted.lower(*specs)))


def unwrapped(program: object) -> object:
    """Flax and Equinox have stages of their own, each of which holds JAX's."""
    import jax

    for name, stage in ("lowered", jax.stages.Lowered), ("compiled", jax.stages.Compiled):
        if isinstance(inner := getattr(program, name, None), stage):
            return inner
    return program


def compile_lowered(lowered: "jax.stages.Lowered", options: Mapping[str, Any] | None) -> str:
    devices, own_options = _seams.target_of(lowered)
    absent = _absent.is_absent(devices[0].client)
    forced = WITHOUT_A_DEVICE if absent else {}
    flags = {name: value for name, value in forced.items() if name in _options.names()}
    flags |= _options.checked(options)
    try:
        with _true_sources():
            compiled = lowered.compile(flags or None)
    except (RuntimeError, ValueError) as error:
        plain = _options.refusal(str(error), own_options | flags)
        if plain is None and absent:
            plain = _refusals.of_compilation(str(error), devices[0].device_kind)
        if plain is None:
            raise
        # XLA's own text runs to pages. It stays in `__context__`.
        raise plain from None
    return text_of(compiled, _job.facts(devices, own_options | flags))


def text_of(compiled: "jax.stages.Compiled", job: _job.Facts) -> str:
    """The module, with the facts of its job and its mesh in its header."""
    text = compiled.as_text()
    if text is None:
        raise DovetailError("JAX compiled the function, but does not give its module", "internal")
    return _with_facts(text, job | _meshes.facts(compiled))


def _with_facts(text: str, facts: _job.Facts) -> str:
    notes = ",".join(f'dovetail_{key}="{value}"' for key, value in facts.items())
    header, newline, rest = text.partition("\n")
    before, found, after = header.partition("frontend_attributes={")
    if found:
        return f"{before}{found}{notes},{after}{newline}{rest}"
    return f"{header}, frontend_attributes={{{notes}}}{newline}{rest}"


@functools.cache
def _hide_own_frames() -> None:
    from jax.extend import source_info_util

    source_info_util.register_exclusion(f"{Path(__file__).parent}{os.sep}")


@contextlib.contextmanager
def _true_sources() -> Iterator[None]:
    import jax

    earlier = {name: getattr(jax.config, name) for name in _TRUE_SOURCES}
    try:
        for name, value in _TRUE_SOURCES.items():
            jax.config.update(name, value)
        yield
    finally:
        for name, value in earlier.items():
            jax.config.update(name, value)


@contextlib.contextmanager
def _without_driver_check() -> Iterator[None]:
    """JAX loads its plugins on first use, and drops the CUDA one if this check finds no driver."""
    if _SKIP_DRIVER_CHECK in os.environ:
        yield
        return
    os.environ[_SKIP_DRIVER_CHECK] = "1"
    try:
        yield
    finally:
        del os.environ[_SKIP_DRIVER_CHECK]
