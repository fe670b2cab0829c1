"""The process that calls the user's `build`, and traces or compiles what that returns."""

import gzip
import os
import pickle
import resource
import shutil
import sys
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

import jax
from jaxlib import version as jaxlib_version

from dovetail_jax import _absent, _hook, _job, _offline, _options, _seams
from dovetail_jax._errors import DovetailError
from dovetail_jax._search import batches, faults, store, xla_flags
from dovetail_jax._search.orders import (
    Compile,
    Compiler,
    Failure,
    Module,
    Order,
    Outcome,
    Probe,
    Program,
    Setup,
    Trace,
    Variant,
    digest,
)
from dovetail_jax._search.setups import portable_config


class _RefusedError(Exception):
    """Carries a failure out of the step that met it."""

    def __init__(self, failure: Failure) -> None:
        self.failure = failure


@dataclass(frozen=True)
class _Traced:
    step: Any
    specs: Sequence[Any]
    lowered: "jax.stages.Lowered"
    digest: str
    count_batch: Callable[..., Any] | None
    sets_variables: bool


def main(folder: Path) -> NoReturn:
    _end_with_parent(folder)
    # A crash is an answer here, and its core would be gigabytes.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    setup, order = pickle.loads((folder / "order").read_bytes())
    jax.config.update("jax_enable_compilation_cache", False)
    own = portable_config()
    for name, value in setup.jax_config.items():
        if name not in own and value is not None:
            # A part of JAX that is imported later reads its settings from there.
            os.environ[name.upper()] = str(getattr(value, "value", value))
        elif own.get(name) != value:
            jax.config.update(name, value)
    store.write_whole(folder / "outcome", pickle.dumps(_outcome(setup, order)))
    # Threads that the user's imports have started must not keep the trial open.
    os._exit(0)


def _end_with_parent(folder: Path) -> None:
    lifeline = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    def watch() -> None:
        os.read(lifeline, 1)
        shutil.rmtree(folder, ignore_errors=True)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _outcome(setup: Setup, order: Order) -> Outcome:
    try:
        match order:
            case Probe():
                return _probe(order, setup)
            case Trace():
                return _trace(order.variant, setup)
            case Compile():
                return _compile(order, setup)
    except _RefusedError as refused:
        return refused.failure
    except DovetailError as error:
        return Failure(str(error), fatal=error.code)


def _probe(order: Probe, setup: Setup) -> Compiler:
    (device,) = _offline.absent_devices(1, order.gpu)
    if setup.options:
        placed = jax.sharding.SingleDeviceSharding(device)
        nothing = _offline.lower(
            lambda x: x, [jax.ShapeDtypeStruct((), "int32", sharding=placed)], None
        )
        _offline.compile_lowered(nothing, setup.options)
    given = _options.checked(setup.options)
    return Compiler(_options.names(), given, xla_flags.refused(given))


def _trace(variant: Variant, setup: Setup) -> Program:
    traced = _lower(variant, setup)
    if (count := traced.count_batch) is None:
        batch = batches.guess(traced.step, traced.specs, traced.lowered)
    else:
        batch = _attempt("batch", lambda: batches.counted(count(*traced.specs)))
    own_options = tuple(_seams.target_of(traced.lowered)[1])
    argument_bytes = _seams.argument_bytes(traced.lowered)
    return Program(traced.digest, argument_bytes, batch, own_options, traced.sets_variables)


def _compile(order: Compile, setup: Setup) -> Module:
    traced = _lower(order.variant, setup)
    # After `build`, whose file may set the hook too.
    if order.hook is None:
        _hook.disable()
    else:
        _hook.follow(order.hook)
    text = _attempt("compiling", lambda: _offline.compile_lowered(traced.lowered, order.options))
    return Module(traced.digest, gzip.compress(text.encode(), compresslevel=3, mtime=0))


def _lower(variant: Variant, setup: Setup) -> _Traced:
    # First, as any other use of JAX may drop the plugin.
    devices = _offline.absent_devices(variant.devices, variant.gpu)
    # Has XLA read its flags before `build` can change them.
    _options.names()
    build, count_batch = _load(setup.functions)
    choices = _load(variant.choices)
    built = _attempt("build", lambda: build(devices, **choices))
    sets_variables = _restore_variables(setup)
    match built:
        case (step, [*specs], jax.sharding.Mesh() | None as mesh) if callable(step):
            lowered = _attempt("tracing the step", lambda: _offline.lower(step, specs, mesh))
        case _:
            kinds = [type(one).__name__ for one in (built if type(built) is tuple else [built])]
            raise DovetailError(
                "build must return the step, a tuple of its arguments and the mesh, and it"
                f" returned {', '.join(kinds)}",
                "bad_input",
            )
    if not set(_seams.target_of(lowered)[0]) <= set(devices):
        raise DovetailError(
            "build must make its mesh of the devices that it is given, and not of jax.devices()",
            "bad_input",
        )
    return _Traced(
        step, specs, lowered, _digest(variant, lowered, setup), count_batch, sets_variables
    )


def _restore_variables(setup: Setup) -> bool:
    """Whether they had changed. A trial must have the flags and the pool that are reported."""
    had_changed = (xla_flags.for_trials(), _job.memory_variables()) != (setup.xla_flags, setup.pool)
    wanted = _job.environment(setup.pool) | {"XLA_FLAGS": setup.xla_flags}
    os.environ.clear()
    os.environ.update(wanted)
    return had_changed


def _load(pickled: bytes) -> Any:
    try:
        return pickle.loads(pickled)
    except (Exception, SystemExit) as error:
        raise DovetailError(
            f"a worker cannot load build and its choices: {faults.described(error)}", "bad_input"
        ) from None


def _digest(variant: Variant, lowered: "jax.stages.Lowered", setup: Setup) -> str:
    devices, own_options = _seams.target_of(lowered)
    return digest(
        _absent.stable_text(lowered),
        [device.id for device in devices],
        sorted(own_options.items()),
        (variant.gpu, variant.gpu.target_config(), variant.devices),
        (jax.__version__, jaxlib_version.__version__, devices[0].client.platform_version),
        sorted(portable_config().items()),
        setup.xla_flags,
        list(xla_flags.files_read({**own_options, **setup.options})),
        _offline.WITHOUT_A_DEVICE,
    )


def _attempt(what: str, action: Callable[[], Any]) -> Any:
    try:
        return action()
    except (Exception, SystemExit) as error:
        lasts = not isinstance(error, MemoryError | OSError | DovetailError)
        raise _RefusedError(Failure(f"{what} raised {faults.described(error)}", lasts)) from None


if __name__ == "__main__":
    main(Path(sys.argv[1]))
