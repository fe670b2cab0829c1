"""What the programs share: their form, and the few lines that every JAX job repeats."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

# A jitted step, and its arguments as shapes.
Step = tuple[Any, Sequence[Any]]
Build = Callable[[Mesh, bool], Step]
CUBLAS = {"xla_gpu_enable_triton_gemm": False}


@dataclasses.dataclass(frozen=True)
class Program:
    """A job with one mistake. `build(mesh, True)` has followed the advice of this `kind`."""

    kind: str
    build: Build
    axes: Mapping[str, int]
    options: Mapping[str, Any]
    figures: Sequence[str]

    @property
    def name(self) -> str:
        return f"{self.kind}-{self.build.__name__}"

    def mesh(self, devices: Sequence[Any]) -> Mesh:
        return Mesh(np.array(devices).reshape(*self.axes.values()), tuple(self.axes))


PROGRAMS: list[Program] = []


def mistake(
    kind: str,
    *,
    figures: Sequence[str] = ("time",),
    options: Mapping[str, Any] | None = None,
    **axes: int,
) -> Callable[[Build], Build]:
    """Registers a program on a mesh of these axes. `figures` names what its advice must predict."""

    def register(build: Build) -> Build:
        PROGRAMS.append(Program(kind, build, axes, options or {}, figures))
        return build

    return register


def array(mesh: Mesh, shape: Sequence[int], *spec: Any, dtype: Any = jnp.bfloat16) -> Any:
    return jax.ShapeDtypeStruct(shape, dtype, sharding=NamedSharding(mesh, PartitionSpec(*spec)))


def pin(x: Any, *spec: Any) -> Any:
    return jax.lax.with_sharding_constraint(x, PartitionSpec(*spec))


def norm(x: Any) -> Any:
    wide = x.astype(jnp.float32)
    return (wide * jax.lax.rsqrt(jnp.mean(wide * wide, -1, keepdims=True) + 1e-6)).astype(x.dtype)


def training(model: Callable[..., Any], weights: Any, *batch: Any) -> Step:
    """A step of gradient descent on the mean square of a model's output."""

    def step(weights: Any, *batch: Any) -> Any:
        grads = jax.grad(lambda w: jnp.mean(model(w, *batch).astype(jnp.float32) ** 2))(weights)
        return jax.tree.map(lambda w, g: w - 1e-3 * g, weights, grads)

    kept = jax.tree.map(lambda w: w.sharding, weights)
    return jax.jit(step, donate_argnums=0, out_shardings=kept), (weights, *batch)
