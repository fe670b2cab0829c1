"""Where the package reaches into JAX for the hook and for lowered functions; see `_absent` too.

JAX's own hook sees a module but not its job, never learns of the persistent cache, and starts the
back ends when it is registered. So it is registered from within the first compilation.
"""

import contextlib
import functools
import importlib.abc
import importlib.machinery
import importlib.metadata
import inspect
import math
import operator
import re
import sys
import weakref
from collections.abc import Callable, Hashable, Mapping, Sequence
from types import ModuleType
from typing import Any, Protocol

from dovetail_jax._errors import DovetailError

# The first release in which a module keeps its donations through the hook.
_OLDEST_JAX = (0, 11, 0)


class Listener(Hashable, Protocol):
    def compiling(
        self, devices: Sequence[Any], compiler_options: Mapping[str, Any]
    ) -> contextlib.AbstractContextManager[None]:
        """Surrounds a compilation for several devices, or its lookup in the cache."""

    def cache_key(self) -> str:
        """What the result of that compilation depends on."""

    def after_scheduler(self, proto: bytes) -> bytes | None:
        """Another module for XLA, if any."""

    def before_first_run(self, name: str, processes: Sequence[int], text: str) -> None:
        """Comes before a compiled module first runs on the devices of several processes."""


def require_suitable_jax() -> None:
    jax = sys.modules.get("jax")
    version = jax.__version__ if jax else importlib.metadata.version("jax")
    if tuple(map(int, re.findall(r"\d+", version)[:3])) < _OLDEST_JAX:
        raise _unsuitable(
            f"the hook needs JAX {'.'.join(map(str, _OLDEST_JAX))} or later, which keeps a module's"
            f" donations, and this is {version}. Upgrade with `pip install --upgrade jax`"
        )


@functools.cache
def attach(listener: Listener) -> None:
    """Attaches once JAX is imported: a script may yet set the variables that JAX reads then."""
    if "jax" in sys.modules:
        _patch(listener)
    else:
        sys.meta_path.insert(0, _AfterImportOfJax(lambda: _patch(listener)))


def forget_compiled() -> None:
    if "jax" in sys.modules:
        sys.modules["jax"].clear_caches()


def coordinator() -> tuple[Any, int] | None:
    """The key-value store of a job of several processes, and this one's index."""
    if "jax" not in sys.modules:
        return None
    from jax._src.distributed import global_state

    several = global_state.client is not None and (global_state.num_processes or 1) > 1
    return (global_state.client, global_state.process_id) if several else None


def target_of(lowered: Any) -> tuple[list[Any], dict[str, Any]]:
    """The devices that a lowered function is for, and the compiler options that `jit` was given."""
    try:
        devices, options = lowered._lowering._device_list, lowered._lowering._compiler_options_kvs
    except AttributeError as error:
        raise DovetailError(
            f"this JAX has moved what Dovetail needs of a lowered function ({error}). Compile it"
            " yourself, and give Dovetail the result's as_text()",
            "unsuitable_jax",
        ) from error
    if devices is None:
        raise DovetailError(
            "the function was lowered for an abstract mesh, which names no GPU. Make the mesh of"
            " dovetail_jax.gpu_devices(...)",
            "bad_input",
        )
    return list(devices), dict(options)


def argument_bytes(lowered: Any) -> int:
    """The least that the arguments which a lowered function uses take of each device's memory."""
    given = getattr(lowered._lowering, "compile_args", {})
    total = 0
    for array, sharding in zip(
        given.get("global_in_avals", ()), given.get("in_shardings", ()), strict=True
    ):
        # XLA is free to choose for one without a sharding. A type under 8 bits may be packed.
        if getattr(sharding, "memory_kind", "unknown") in (None, "device"):
            bits = re.search(r"\d+", str(getattr(array, "dtype", "")))
            total += math.prod(sharding.shard_shape(array.shape)) * int(bits[0] if bits else 0) // 8
    return total


def _unsuitable(why: str) -> DovetailError:
    return DovetailError(
        f"{why}. Without the hook, XLA's own scheduler can still use Dovetail's costs: run"
        " `dovetail analyze DUMP --emit-profile costs.pbtxt`, then set XLA_FLAGS="
        "'--xla_gpu_enable_latency_hiding_scheduler=true"
        " --xla_gpu_pgle_profile_file_or_directory_path=costs.pbtxt'",
        "unsuitable_jax",
    )


def _patch(listener: Listener) -> None:
    try:
        # Now, since the settings that it defines would have JAX trace a function again.
        import jax.extend.xla  # noqa: F401
        from jax._src import cache_key, compiler
        from jax._src.interpreters.pxla import ExecuteReplicated

        compile_with_listener = _with_listener(compiler.compile_or_get_cached, listener)
        call_with_first_run = _with_first_run(ExecuteReplicated.__call__, listener)
        earlier_key = cache_key.custom_hook
    except (ImportError, AttributeError, KeyError) as error:
        raise _unsuitable(f"this JAX has moved what the hook needs ({error})") from error
    compiler.compile_or_get_cached = compile_with_listener
    ExecuteReplicated.__call__ = call_with_first_run  # type: ignore[method-assign]
    cache_key.custom_hook = lambda: earlier_key() + listener.cache_key()


def _with_listener(compile_or_get_cached: Callable[..., Any], listener: Listener) -> Any:
    # By name, since the other parameters come and go between releases.
    signature = inspect.signature(compile_or_get_cached)
    wanted = operator.itemgetter("backend", "executable_devices", "compile_options")
    wanted(signature.parameters)

    @functools.wraps(compile_or_get_cached)
    def wrapper(*arguments: Any, **named: Any) -> Any:
        backend, devices, compile_options = wanted(signature.bind(*arguments, **named).arguments)
        with contextlib.ExitStack() as scope:
            if len(devices) > 1 and (platform := _platform(backend)):
                _register(listener, platform)
                options = dict(compile_options.env_option_overrides)
                scope.enter_context(listener.compiling(list(devices), options))
            return compile_or_get_cached(*arguments, **named)

    return wrapper


def _platform(backend: Any) -> str | None:
    """The name of a back end's plugin, which for a GPU is not its platform's."""
    if backend.platform == "cpu":
        return "cpu"
    if backend.platform in ("gpu", "cuda", "rocm"):
        return "rocm" if "rocm" in backend.platform_version.lower() else "cuda"
    return None


@functools.cache
def _register(listener: Listener, platform: str) -> None:
    from jax.extend.xla import PipelineStage, register_hlo_module_transformation

    register_hlo_module_transformation(
        listener.after_scheduler,
        name="dovetail",
        stage=PipelineStage.POST_SCHEDULER,
        platforms=platform,
    )


def _with_first_run(call: Callable[..., Any], listener: Listener) -> Any:
    """Only an executable's first call is sure to pass through Python."""
    seen: weakref.WeakSet[Any] = weakref.WeakSet()

    @functools.wraps(call)
    def wrapper(runner: Any, *arguments: Any) -> Any:
        if runner not in seen:
            shardings = [*runner.in_handler.in_shardings, *runner.out_handler.out_shardings]
            processes = {device.process_index for one in shardings[:1] for device in one.device_set}
            if len(processes) > 1:
                text = runner.xla_executable.get_hlo_text()
                listener.before_first_run(runner.name, sorted(processes), text)
            seen.add(runner)
        return call(runner, *arguments)

    return wrapper


class _AfterImportOfJax(importlib.abc.MetaPathFinder):
    def __init__(self, action: Callable[[], None]) -> None:
        self._action = action

    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        if fullname != "jax":
            return None
        others = (finder for finder in sys.meta_path if finder is not self)
        spec = next(filter(None, (one.find_spec(fullname, path, target) for one in others)), None)
        if spec is not None and spec.loader is not None:
            execute = spec.loader.exec_module

            def execute_and_act(module: ModuleType) -> None:
                execute(module)
                sys.meta_path.remove(self)
                self._action()

            spec.loader.exec_module = execute_and_act  # type: ignore[method-assign]
        return spec
