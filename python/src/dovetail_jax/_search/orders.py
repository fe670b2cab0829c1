"""What the search asks of a worker, and what comes back. All of it is pickled on the way."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dovetail_jax._errors import Code
from dovetail_jax._gpus import Gpu
from dovetail_jax._hook import Recipe

Options = Mapping[str, Any]


@dataclass(frozen=True)
class Setup:
    """All that a fresh process needs to be like the user's.

    Attributes:
        stop_file: Is made if the search ends early, for its workers to end too.
        functions: `build` and `batch`, pickled apart, so that only the worker's child loads them.
        options: The compiler options that every trial gets, as the user spelled them.
        pool: The variables that size JAX's memory pool.
    """

    stop_file: Path
    functions: bytes
    options: Options
    jax_config: Mapping[str, Any]
    xla_flags: str
    pool: Mapping[str, str]
    import_path: tuple[str, ...]
    working_folder: Path
    cache: Path
    timeout_s: float


@dataclass(frozen=True)
class Variant:
    """One call of `build`. The choices are pickled, like the function."""

    gpu: Gpu
    devices: int
    choices: bytes


@dataclass(frozen=True)
class Probe:
    """Asks which compiler options XLA has, and has it check the user's."""

    gpu: Gpu


@dataclass(frozen=True)
class Trace:
    variant: Variant


@dataclass(frozen=True)
class Compile:
    variant: Variant
    program: str
    options: Options
    hook: Recipe | None

    def key(self, setup: Setup) -> str:
        """All that decides the module, besides the program. The hook's limit follows the pool."""
        hook = self.hook and (self.hook.settings, self.hook.fallback, sorted(setup.pool.items()))
        return digest(sorted(self.options.items()), hook)


@dataclass(frozen=True)
class Compiler:
    """What the workers' XLA makes of options.

    Attributes:
        known: All that it has.
        given: The user's, with the types that JAX wants.
        not_flags: Those of the user's that XLA_FLAGS cannot hold.
    """

    known: frozenset[str]
    given: Options
    not_flags: frozenset[str]


@dataclass(frozen=True)
class Batch:
    """The work of one step: so many tokens or examples, in the array called `name`.

    Attributes:
        shape: That array's, if nothing else shows where one example ends.
        rivals: The elements of other inputs that might be the batch.
    """

    count: float
    unit: str
    name: str = ""
    shape: tuple[int, ...] = ()
    rivals: int = 0


@dataclass(frozen=True)
class Program:
    """What tracing shows.

    Attributes:
        digest: Of the program, its devices, and the JAX that will compile it.
        argument_bytes: What its arguments take of each device's memory.
        own_options: The names of the compiler options that its `jit` has.
        sets_variables: Whether `build` changed XLA_FLAGS or the pool's share, to no effect here.
    """

    digest: str
    argument_bytes: int
    batch: Batch | None
    own_options: tuple[str, ...]
    sets_variables: bool


@dataclass(frozen=True)
class Module:
    """XLA's result, gzipped, and the digest of the program as it was traced this time."""

    program: str
    gzipped: bytes


@dataclass(frozen=True)
class Failure:
    """Why an order came to nothing.

    Attributes:
        lasts: Whether the same order would fail again. One that was killed may not.
        fatal: Set if no other order can succeed either.
    """

    reason: str
    lasts: bool = True
    fatal: Code | None = None


Order = Probe | Trace | Compile
Outcome = Compiler | Program | Module | Failure


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode(errors="backslashreplace")).hexdigest()[:24]
