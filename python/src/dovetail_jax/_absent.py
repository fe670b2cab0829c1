"""Where the package reaches into JAX for GPUs that are not there; `_seams` has the hook's part.

JAX asks its default back end about the GPU, and that is a CPU here. Each patch acts only on a
program for absent GPUs, and stays, so that the user's own `lower` and `compile` work too.
"""

import contextlib
import functools
import importlib
import inspect
import re
import sys
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from dovetail_jax import _refusals

if TYPE_CHECKING:
    import jax

# The configuration of these calls is the address of a Python object.
_ADDRESS = re.compile(
    r'(@(?:CustomSPMDPartitioning|InspectSharding)\(.*?backend_config = ")(?:[^"\\]|\\.)*'
)

_device_of_kind: dict[str, Any] = {}


def is_absent(client: Any) -> bool:
    return bool(client.platform == "gpu" and client.runtime_type == "compile_only_runtime")


def introduce(device: Any) -> None:
    """Has JAX trace, lower and compile for an absent device as it would for a real one."""
    _device_of_kind[device.device_kind] = device
    _patch_jax()


@contextlib.contextmanager
def aimed_at(specs: object) -> Iterator[None]:
    """Names the absent GPU of some arguments to the code that traces, if no mesh does."""
    import jax

    meshes = (
        getattr(getattr(one, "sharding", None), "mesh", None) for one in jax.tree.leaves(specs)
    )
    mesh = next((one for one in meshes if isinstance(one, jax.sharding.Mesh) and one.shape), None)
    is_named = not jax.sharding.get_abstract_mesh().empty
    if is_named or mesh is None or not is_absent(mesh.devices.flat[0].client):
        yield
        return
    no_axes = jax.sharding.AbstractMesh((), (), abstract_device=mesh.abstract_mesh.abstract_device)
    with jax.sharding.use_abstract_mesh(no_axes):
        yield


def stable_text(lowered: "jax.stages.Lowered") -> str:
    """Its text without addresses, which is the same in every process."""
    return _ADDRESS.sub(r"\1", lowered.as_text())


def is_equinox_jit(function: object) -> bool:
    return type(function).__module__ == "equinox._jit" and hasattr(function, "lower")


@contextlib.contextmanager
def specs_as_equinox_arrays() -> Iterator[None]:
    """Equinox's `filter_jit` would take a shape for a static argument."""
    import jax

    module: Any = sys.modules["equinox._jit"]
    is_array = module.is_array
    module.is_array = lambda leaf: isinstance(leaf, jax.ShapeDtypeStruct) or is_array(leaf)
    try:
        yield
    finally:
        module.is_array = is_array


def _target() -> Any:
    """The absent device that the code being traced or lowered is for, if any."""
    import jax

    named = jax.sharding.get_abstract_mesh().abstract_device
    return None if named is None else _device_of_kind.get(named.device_kind)


@functools.cache
def _patch_jax() -> None:
    _wrap("jax._src.interpreters.mlir", "ModuleContext.get_backend", _own_backend)
    _wrap("jax._src.compiler", "backend_compile_and_load", _compile_without_binding_callbacks)
    _wrap("jax._src.compilation_cache", "is_cache_used", _is_cache_used)
    _wrap("jax._src.cudnn.fused_attention_stablehlo", "check_compute_capability", _has_capability)
    _wrap("jax.extend.backend", "get_default_device", _device_for_mosaic)
    _wrap("jax._src.interpreters.pxla", "UnloadedMeshExecutable.build_unsafe_call", _refuse_to_run)
    _wrap("jax._src.interpreters.pxla", "shard_args", _refuse_to_hold)
    _wrap("jax._src.interpreters.pxla", "batched_device_put", _refuse_to_hold)
    for library in _refusals.LIBRARIES:
        ask = functools.partial(_version_of, library)
        _wrap("jax._src.lib", f"cuda_versions.{library}_get_version", ask)


def _wrap(module: str, path: str, around: Callable[..., Any]) -> None:
    """Replaces a function with `around`, which gets it as its first argument."""
    *parents, name = path.split(".")
    try:
        owner = functools.reduce(getattr, parents, importlib.import_module(module))
        original = getattr(owner, name)
    except (ImportError, AttributeError):
        # Most programs need none of the patches, so a JAX that has moved one part still serves.
        return

    @functools.wraps(original)
    def wrapper(*arguments: Any, **named: Any) -> Any:
        return around(original, *arguments, **named)

    setattr(owner, name, wrapper)


def _own_backend(original: Callable[..., Any], context: Any, *rest: Any, **named: Any) -> Any:
    """JAX learns that "gpu" means CUDA only from a running back end."""
    backend = context.backend
    if backend is not None and is_absent(backend) and tuple(context.platforms) == ("cuda",):
        return backend
    return original(context, *rest, **named)


def _compile_without_binding_callbacks(
    original: Callable[..., Any], backend: Any, *rest: Any, **named: Any
) -> Any:
    """The module calls the host by an index. Only running it needs the functions themselves."""
    if not is_absent(backend):
        return original(backend, *rest, **named)
    call = inspect.signature(original).bind(backend, *rest, **named)
    call.arguments["host_callbacks"] = ()
    return original(*call.args, **call.kwargs)


def _is_cache_used(original: Callable[[Any], bool], backend: Any) -> bool:
    """JAX would write entries that it cannot load without a GPU, and warn at each."""
    return not is_absent(backend) and original(backend)


def _has_capability(original: Callable[[str], bool], capability: str) -> bool:
    """It decides on packed sequences and large heads in cuDNN's attention."""
    device = _target()
    if device is None:
        return original(capability)
    return float(device.compute_capability) >= float(capability)


def _device_for_mosaic(original: Callable[[], Any]) -> Any:
    """Mosaic GPU takes its architecture from the default device, and Hopper's if that has none."""
    default, device = original(), _target()
    return default if device is None or device.device_kind == default.device_kind else device


def _refuse_to_run(original: Callable[[Any], Any], executable: Any) -> Any:
    if is_absent(executable.backend):
        raise _refusals.nothing_runs()
    return original(executable)


def _refuse_to_hold(original: Callable[..., Any], *arguments: Any, **named: Any) -> Any:
    try:
        return original(*arguments, **named)
    except RuntimeError as error:
        if "compile-only client" in str(error):
            raise _refusals.nothing_runs() from None
        raise


def _version_of(library: str, original: Callable[[], int]) -> int:
    try:
        return original()
    except (RuntimeError, SystemError):
        if _target() is None:
            raise
        raise _refusals.missing_library(library) from None
