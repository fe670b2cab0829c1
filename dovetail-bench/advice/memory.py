"""Steps that do not fit in JAX's pool."""

import jax
import jax.numpy as jnp
from jax import lax
from program import CUBLAS, array, mistake, norm, pin, training


def layer(x, w):
    up, down = (pin(w[name].astype(x.dtype)) for name in ("up", "down"))
    return pin(x + jax.nn.gelu(norm(x) @ up) @ down, "data"), None


def stack(mesh, layers, width, *spec):
    shapes = {"up": (layers, width, 4 * width), "down": (layers, 4 * width, width)}
    return {name: array(mesh, shape, *spec, dtype=jnp.float32) for name, shape in shapes.items()}


def checkpointed(weights, x):
    return lax.scan(jax.checkpoint(layer), x, weights)[0]


@mistake("memory", figures=("bytes",), options=CUBLAS, data=8)
def no_checkpoint(mesh, mended):
    model = checkpointed if mended else lambda weights, x: lax.scan(layer, x, weights)[0]
    x = array(mesh, (8 * 16384, 4096), "data")
    return training(model, stack(mesh, 24, 4096, None, "data"), x)


@mistake("memory", figures=("bytes",), options=CUBLAS, data=8)
def python_loop_without_checkpoint(mesh, mended):
    def model(weights, x):
        for w in weights:
            x, _ = (jax.checkpoint(layer) if mended else layer)(x, w)
        return x

    shapes = {"up": (2048, 8192), "down": (8192, 2048)}
    one = {name: array(mesh, shape, "data", dtype=jnp.float32) for name, shape in shapes.items()}
    return training(model, [one] * 10, array(mesh, (8 * 64, 4096, 2048), "data"))


@mistake("memory", figures=("bytes",), options=CUBLAS, data=8)
def replicated_state(mesh, mended):
    def step(weights, momentum, x):
        grads = jax.grad(lambda w: jnp.mean(checkpointed(w, x).astype(jnp.float32) ** 2))(weights)
        momentum = jax.tree.map(lambda m, g: 0.9 * m + g, momentum, grads)
        return jax.tree.map(lambda w, m: w - 1e-3 * m, weights, momentum), momentum

    weights = stack(mesh, 56, 4096, None, "data" if mended else None)
    kept = jax.tree.map(lambda w: w.sharding, weights)
    jitted = jax.jit(step, donate_argnums=(0, 1), out_shardings=(kept, kept))
    return jitted, (weights, weights, array(mesh, (8 * 4096, 4096), "data"))


@mistake("memory", figures=("bytes",), options=CUBLAS, data=8)
def large_batch(mesh, mended):
    def gradient(weights, x):
        return jax.grad(lambda w: jnp.mean(checkpointed(w, x).astype(jnp.float32) ** 2))(weights)

    def step(weights, x):
        if mended:

            def add(total, part):
                return jax.tree.map(jnp.add, total, gradient(weights, part)), None

            parts = x.reshape(-1, 2, x.shape[-1]).swapaxes(0, 1)
            grads, _ = lax.scan(add, jax.tree.map(jnp.zeros_like, weights), parts)
        else:
            grads = gradient(weights, x)
        return jax.tree.map(lambda w, g: w - 1e-3 * g, weights, grads)

    weights = stack(mesh, 48, 4096, None, "data")
    kept = jax.tree.map(lambda w: w.sharding, weights)
    x = array(mesh, (8 * 131072, 4096), "data")
    return jax.jit(step, donate_argnums=0, out_shardings=kept), (weights, x)
