"""Compiles the three dumps, and writes them beside this file with a profile.

Needs JAX's CUDA plugin and no GPU. Usage: python examples/regenerate.py
"""

import gzip
import os
import re
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

import dovetail_jax

HERE = Path(__file__).resolve().parent
LAYERS, WIDTH, HEADS, LENGTH, SEQUENCES = 8, 2048, 16, 1024, 128
STAGES, MICROBATCHES = 4, 8
Layer = dict[str, jax.Array]


def norm(x: jax.Array) -> jax.Array:
    return x * jax.lax.rsqrt(jnp.mean(jnp.square(x), axis=-1, keepdims=True) + 1e-6)


def layer(weights: Layer, x: jax.Array) -> jax.Array:
    def times(h: jax.Array, name: str) -> jax.Array:
        whole = jax.lax.with_sharding_constraint(weights[name].astype(jnp.bfloat16), P())
        product: jax.Array = jax.lax.with_sharding_constraint(h @ whole, P("data"))
        return product

    heads = times(norm(x), "qkv").reshape(SEQUENCES, LENGTH, 3 * HEADS, -1)
    mixed = jax.nn.dot_product_attention(*jnp.split(heads, 3, axis=2), is_causal=True)
    x += times(mixed.reshape(x.shape), "out")
    return x + times(jax.nn.gelu(times(norm(x), "up")), "down")


@jax.jit(donate_argnums=0)
def train_step(weights: list[Layer], x: jax.Array) -> list[Layer]:
    def loss(weights: list[Layer]) -> jax.Array:
        h = x
        for one in weights:
            h = layer(one, h)
        return jnp.mean(jnp.square(h.astype(jnp.float32)))

    gradients = jax.grad(loss)(weights)
    updated: list[Layer] = jax.tree.map(lambda w, g: w - 1e-3 * g, weights, gradients)
    return updated


def pipeline(weights: jax.Array, batches: jax.Array) -> jax.Array:
    """One stage: it works on what the last one made in the tick before, and passes that on."""
    stage = jax.lax.axis_index("stage")

    def tick(state: tuple[jax.Array, jax.Array], t: jax.Array) -> tuple[Any, None]:
        made, total = state
        got = jax.lax.ppermute(made, "stage", [(i, i + 1) for i in range(STAGES - 1)])
        x = jnp.where(stage == 0, batches[jnp.minimum(t, MICROBATCHES - 1)], got)
        made = x + jnp.tanh(norm(x) @ weights[0, 0]) @ weights[0, 1]
        counts = (stage == STAGES - 1) & (t >= STAGES - 1)
        return (made, total + jnp.where(counts, jnp.mean(jnp.square(made)), 0)), None

    start = (jnp.zeros_like(batches[0]), jnp.zeros(()))
    (_, total), _ = jax.lax.scan(tick, start, jnp.arange(MICROBATCHES + STAGES - 1))
    summed: jax.Array = jax.lax.psum(total, "stage")
    return summed


@jax.jit(donate_argnums=0)
def scanned_step(weights: Layer, x: jax.Array) -> Layer:
    """The same model as a loop over stacked layers, which the backward pass computes again."""

    def loss(weights: Layer) -> jax.Array:
        again = jax.checkpoint(layer, prevent_cse=False)
        h, _ = jax.lax.scan(lambda h, one: (again(one, h), None), x, weights)
        return jnp.mean(jnp.square(h.astype(jnp.float32)))

    updated: Layer = jax.tree.map(lambda w, g: w - 1e-3 * g, weights, jax.grad(loss)(weights))
    return updated


def mesh_of(count: int, axis: str) -> Mesh:
    devices = dovetail_jax.gpu_devices(count)
    return jax.make_mesh((count,), (axis,), (AxisType.Auto,), devices=devices)


def array(mesh: Mesh, shape: tuple[int, ...], kind: Any, *axes: str | None) -> jax.ShapeDtypeStruct:
    return jax.ShapeDtypeStruct(shape, kind, sharding=NamedSharding(mesh, P(*axes)))


def dumped(function: Callable[..., Any], *specs: Any, mesh: Mesh, **flags: Any) -> str:
    """The module as `--xla_dump_to` writes it, less the folders of its source files."""
    with tempfile.TemporaryDirectory() as folder:
        flags |= {"xla_dump_to": folder, "xla_dump_large_constants": True}
        flags |= {"xla_gpu_enable_triton_gemm": False}
        dovetail_jax.compile_for(function, *specs, mesh=mesh, options=flags)
        (file,) = Path(folder).glob("*gpu_after_optimizations.txt")
        return re.sub(r'(?m)^(\d+ ")/.*/', r"\1", file.read_text())


def main() -> None:
    mesh = mesh_of(32, "data")
    sizes = {"qkv": (1, 3), "out": (1, 1), "up": (1, 4), "down": (4, 1)}
    weights = {
        name: array(mesh, (rows * WIDTH, columns * WIDTH), jnp.float32, "data")
        for name, (rows, columns) in sizes.items()
    }
    tokens = array(mesh, (SEQUENCES, LENGTH, WIDTH), jnp.bfloat16, "data")
    text = dumped(train_step, [weights] * LAYERS, tokens, mesh=mesh)
    (HERE / "fsdp-32.hlo.gz").write_bytes(gzip.compress(text.encode(), mtime=0))
    command = os.environ.get("DOVETAIL_COMMAND", "dovetail")
    analyze = [command, "analyze", "fsdp-32.hlo.gz", "--emit-profile", "fsdp-32.pbtxt"]
    subprocess.run(analyze, cwd=HERE, check=True)

    stacks = {
        name: array(mesh, (LAYERS, *one.shape), jnp.float32, None, "data")
        for name, one in weights.items()
    }
    text = dumped(scanned_step, stacks, tokens, mesh=mesh)
    (HERE / "scan-32.hlo.gz").write_bytes(gzip.compress(text.encode(), mtime=0))

    mesh = mesh_of(STAGES, "stage")
    stages = jax.shard_map(pipeline, in_specs=(P("stage"), P()), out_specs=P(), check_vma=False)
    weight = array(mesh, (STAGES, 2, 16, 16), jnp.float32, "stage")
    batches = array(mesh, (MICROBATCHES, 8, 16), jnp.float32)
    (HERE / "pipeline-4.hlo").write_text(dumped(stages, weight, batches, mesh=mesh))


if __name__ == "__main__":
    main()
