"""A job to tune, which compiles in a second. As a script, it tunes itself and prints the result."""

import json
import os
import sys
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

import dovetail_jax


def build(devices, rows=2048, width=4096, layers=8):
    """`rows` is for each device."""
    mesh = Mesh(np.array(devices), ("data",))

    def layer(x, w):
        whole = jax.lax.with_sharding_constraint(w, P())
        return jax.lax.with_sharding_constraint(x @ whole, P("data")), None

    def step(weights, batch):
        return jax.lax.scan(layer, batch, weights)[0]

    def shape(dimensions, *axes):
        placed = NamedSharding(mesh, P(*axes))
        return jax.ShapeDtypeStruct(dimensions, jnp.bfloat16, sharding=placed)

    weights = shape((layers, width, width), None, "data")
    return jax.jit(step), (weights, shape((rows * len(devices), width), "data")), mesh


def watched(log, crash_on=None):
    """A build that notes each compilation that ends, apart from Dovetail's own count."""

    def watched_build(devices, **choices):
        real = jax.stages.Lowered.compile

        def compile_and_note(lowered, options):
            if crash_on is not None and crash_on(options):
                print("F1231 00:00:00.0 1 pass.cc:1] Check failed: x", flush=True)
                os.abort()
            compiled = real(lowered, options)
            with Path(log).open("a") as file:
                print(json.dumps([choices, options], sort_keys=True), file=file)
            return compiled

        jax.stages.Lowered.compile = compile_and_note
        return build(devices, **choices)

    return watched_build


def search(folder, **settings):
    log = str(Path(folder, "compiled"))
    return dovetail_jax.tune(watched(log), 16, compiles=4, cache=Path(folder, "cache"), **settings)


if __name__ == "__main__":
    if scheduler := sys.argv[2:]:
        from distributed import Client

        search(sys.argv[1], executor=Client(scheduler[0]).get_executor())
    else:
        search(sys.argv[1], workers=1)
