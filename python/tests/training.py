"""A small sharded training step."""

import re

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

WIDTH, BATCH, LAYERS, MICROBATCHES = 32, 4096, 3, 4
# XLA:CPU overlaps no communication, so it takes a lack of memory to call for another order.
TIGHT_LIMIT_BYTES = 1_250_000


def mesh_of(devices):
    return Mesh(np.array(devices), ("data",))


def make_step(mesh, **jit_options):
    rows = NamedSharding(mesh, P("data"))

    def loss_of_one(weights, x):
        for layer in weights:
            x = jax.lax.with_sharding_constraint(jnp.tanh(x @ layer), rows)
        return jnp.mean(x * x)

    def step(weights, batches):
        gradients = jax.grad(lambda w: sum(loss_of_one(w, x) for x in batches))(weights)
        return [w - 0.5 * g for w, g in zip(weights, gradients, strict=True)]

    return jax.jit(step, in_shardings=rows, out_shardings=rows, **jit_options)


def inputs():
    random = np.random.default_rng(0)
    weights = [random.standard_normal((WIDTH, WIDTH), np.float32) / 8 for _ in range(LAYERS)]
    batches = [random.standard_normal((BATCH, WIDTH), np.float32) for _ in range(MICROBATCHES)]
    return weights, batches


def specs():
    return jax.tree.map(lambda x: jax.ShapeDtypeStruct(x.shape, x.dtype), inputs())


def order_in(text):
    """The names of a module's instructions, in their order."""
    return re.findall(r"^  (?:ROOT )?%(\S+) = ", text, re.MULTILINE)
