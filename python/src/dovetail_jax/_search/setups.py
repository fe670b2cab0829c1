"""Takes down what a worker must know of the user's process."""

import enum
import io
import marshal
import os
import pickle
import re
import sys
import uuid
from collections.abc import Callable
from pathlib import Path
from types import CodeType
from typing import Any

from dovetail_jax import _job
from dovetail_jax._errors import DovetailError
from dovetail_jax._search import store, xla_flags
from dovetail_jax._search.orders import Options, Setup

# What belongs to one process or one machine, and changes no program.
_LOCAL_CONFIG = re.compile(
    r"platform|backend|_cache|visible_devices|_cpu_|mock_|dump|_log_|logging|pgle|_guard|mtls|color"
)


def take(
    build: Callable[..., Any],
    batch: Callable[..., float] | None,
    options: Options,
    cache: str | os.PathLike[str] | None,
    timeout_s: float,
) -> Setup:
    folder = store.open_folder(cache)
    return Setup(
        stop_file=folder / f".stopped-{uuid.uuid4().hex}",
        functions=pickled("build", (build, batch)),
        options=dict(options),
        jax_config=portable_config(),
        xla_flags=xla_flags.for_trials(),
        pool=_job.memory_variables(),
        import_path=tuple(str(Path(entry).absolute()) for entry in sys.path),
        working_folder=Path.cwd(),
        cache=folder,
        timeout_s=timeout_s,
    )


def pickled(what: str, value: object) -> bytes:
    """Also lambdas, and whatever a script or a notebook has defined."""
    import cloudpickle  # type: ignore[import-untyped]

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, thing: object) -> object:
            # cloudpickle drops the names of files, which errors and source lines need.
            if isinstance(thing, CodeType):
                return marshal.loads, (marshal.dumps(thing),)
            return super().reducer_override(thing)

    try:
        Pickler(written := io.BytesIO()).dump(value)
        return written.getvalue()
    except (pickle.PicklingError, TypeError, AttributeError, ValueError) as error:
        raise DovetailError(
            f"{what} must be sent to other processes, but holds something that cannot be: {error}."
            " Make devices, meshes, files and locks within build",
            "bad_input",
        ) from None


def portable_config() -> dict[str, Any]:
    """JAX's settings, such as its precision, which the user's script may have changed."""
    if "jax" not in sys.modules:
        return {}
    return {
        name: value
        for name, value in sys.modules["jax"].config.values.items()
        if isinstance(value, bool | int | float | str | enum.Enum | None)
        and not _LOCAL_CONFIG.search(name)
    }
