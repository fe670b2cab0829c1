"""From a JAX function to a report: what would this training step cost on 512 H100s?

Needs JAX's CUDA plugin and no GPU. Writes report.html into the working folder.
"""

import jax
import jax.numpy as jnp
from jax.sharding import AxisType, NamedSharding
from jax.sharding import PartitionSpec as P

import dovetail_jax

LAYERS, WIDTH, TOKENS = 8, 8192, 2**20
Weights = list[tuple[jax.Array, jax.Array]]


def loss(weights: Weights, x: jax.Array) -> jax.Array:
    for up, down in weights:
        hidden = jax.lax.with_sharding_constraint(x @ up, P("data", "model"))
        x += jax.lax.with_sharding_constraint(jax.nn.gelu(hidden) @ down, P("data", "model"))
    return jnp.mean(jnp.square(x))


@jax.jit(donate_argnums=0)
def step(weights: Weights, x: jax.Array) -> Weights:
    gradients = jax.grad(loss)(weights, x)
    updated: Weights = jax.tree.map(lambda w, g: w - 1e-3 * g, weights, gradients)
    return updated


devices = dovetail_jax.gpu_devices(512, "h100")
mesh = jax.make_mesh((64, 8), ("data", "model"), (AxisType.Auto,) * 2, devices=devices)


def array(shape: tuple[int, int], *axes: str) -> jax.ShapeDtypeStruct:
    return jax.ShapeDtypeStruct(shape, jnp.bfloat16, sharding=NamedSharding(mesh, P(*axes)))


layer = array((WIDTH, 4 * WIDTH), "data", "model"), array((4 * WIDTH, WIDTH), "model", "data")
batch = array((TOKENS, WIDTH), "data", "model")
result = dovetail_jax.analyze(step, [layer] * LAYERS, batch, mesh=mesh)
print(result)
result.page.save("report.html")
