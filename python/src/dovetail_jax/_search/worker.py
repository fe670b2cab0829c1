"""The process that calls the user's `build`, and traces or compiles what that returns."""

import gzip
import os
import pickle
import resource
import shutil
import sys
import threading
import traceback
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NoReturn

import jax
from jaxlib import version as jaxlib_version

from dovetail_jax import _hook, _offline, _options, _seams
from dovetail_jax._errors import DovetailError
from dovetail_jax._search import batches, store, xla_flags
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

_LONGEST_REASON = 600


class _RefusedError(Exception):
    """Carries a failure out of the step that met it."""

    def __init__(self, failure: Failure) -> None:
        self.failure = failure


def main(folder: Path) -> NoReturn:
    _end_with_parent(folder)
    # A crash is an answer here, and its core would be gigabytes.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    setup, order = pickle.loads((folder / "order").read_bytes())
    jax.config.update("jax_enable_compilation_cache", False)
    own = portable_config()
    for name, value in setup.jax_config.items():
        if own.get(name, value) != value:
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
    return Compiler(_options.names(), xla_flags.refused(setup.options))


def _trace(variant: Variant, setup: Setup) -> Program:
    step, specs, lowered = _lower(variant, setup)
    _, count = _load(setup.functions)
    if count is None:
        batch = batches.guess(step, specs, lowered)
    else:
        batch = _attempt("batch", lambda: batches.counted(count(*specs)))
    own_options = tuple(_seams.target_of(lowered)[1])
    return Program(_digest(variant, lowered), _seams.argument_bytes(lowered), batch, own_options)


def _compile(order: Compile, setup: Setup) -> Module:
    _, _, lowered = _lower(order.variant, setup)
    program = _digest(order.variant, lowered)
    # After `build`, whose file may set the hook too.
    if order.hook is None:
        _hook.disable()
    else:
        _hook.follow(order.hook)
    options = {**setup.options, **order.flags}
    text = _attempt("compiling", lambda: _offline.compile_lowered(lowered, options))
    return Module(program, gzip.compress(text.encode(), compresslevel=3, mtime=0))


def _lower(variant: Variant, setup: Setup) -> tuple[Any, Sequence[Any], "jax.stages.Lowered"]:
    # First, as any other use of JAX may drop the plugin.
    devices = _offline.absent_devices(variant.devices, variant.gpu)
    build, _ = _load(setup.functions)
    choices = _load(variant.choices)
    built = _attempt("build", lambda: build(devices, **choices))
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
    return step, specs, lowered


def _load(pickled: bytes) -> Any:
    try:
        return pickle.loads(pickled)
    except (Exception, SystemExit) as error:
        raise DovetailError(
            f"a worker cannot load build and its choices: {_described(error)}", "bad_input"
        ) from None


def _digest(variant: Variant, lowered: "jax.stages.Lowered") -> str:
    devices, own_options = _seams.target_of(lowered)
    return digest(
        lowered.as_text(),
        [device.id for device in devices],
        sorted(own_options.items()),
        (variant.gpu, variant.gpu.target_config(), variant.devices),
        (jax.__version__, jaxlib_version.__version__, devices[0].client.platform_version),
        sorted(portable_config().items()),
        os.environ.get("XLA_FLAGS", ""),
        _offline.WITHOUT_A_DEVICE,
    )


def _attempt(what: str, action: Callable[[], Any]) -> Any:
    try:
        return action()
    except (Exception, SystemExit) as error:
        lasts = not isinstance(error, MemoryError | OSError | DovetailError)
        raise _RefusedError(Failure(f"{what} raised {_described(error)}", lasts)) from None


def _described(error: BaseException) -> str:
    """On one line, with the innermost place that is in the user's own code."""
    libraries = tuple(str(Path(str(one.__file__)).parent) for one in (jax, os, _offline))
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if not frame.filename.startswith((*libraries, "<frozen"))
    ]
    place = "".join(f" at {frame.filename}:{frame.lineno}" for frame in frames[-1:])
    said = " ".join(str(error).split())
    said = said if len(said) <= _LONGEST_REASON else f"{said[:_LONGEST_REASON]}..."
    return f"{type(error).__name__}{place}: {said}".removesuffix(": ")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
