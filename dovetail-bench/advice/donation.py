"""State that a step returns beside the old, and not in its place."""

import jax
import jax.numpy as jnp
from jax import lax
from program import CUBLAS, array, mistake, norm, pin


def adam(mesh, mended, rows):
    def loss(weights, x):
        def layer(x, w):
            up, down = (pin(w[name].astype(x.dtype)) for name in ("up", "down"))
            return pin(x + jax.nn.gelu(norm(x) @ up) @ down, "data"), None

        return jnp.mean(lax.scan(jax.checkpoint(layer), x, weights)[0].astype(jnp.float32) ** 2)

    def step(weights, moments, x):
        grads = jax.grad(loss)(weights, x)
        mean = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, moments[0], grads)
        square = jax.tree.map(lambda s, g: 0.99 * s + 0.01 * g * g, moments[1], grads)
        weights = jax.tree.map(lambda w, m, s: w - 1e-3 * m * lax.rsqrt(s), weights, mean, square)
        return weights, (mean, square)

    shapes = {"up": (40, 4096, 16384), "down": (40, 16384, 4096)}
    weights = {k: array(mesh, v, None, "data", dtype=jnp.float32) for k, v in shapes.items()}
    state = (weights, (weights, weights))
    jitted = jax.jit(
        step,
        donate_argnames=("weights", "moments") if mended else (),
        out_shardings=jax.tree.map(lambda w: w.sharding, state),
    )
    return jitted, (*state, array(mesh, (8 * rows, 4096), "data"))


@mistake("donation", figures=("bytes",), options=CUBLAS, data=8)
def optimizer_state(mesh, mended):
    return adam(mesh, mended, rows=2048)


@mistake("donation", figures=("bytes",), options=CUBLAS, data=8)
def state_beside_activations(mesh, mended):
    return adam(mesh, mended, rows=16384)


@mistake("donation", figures=("time", "bytes"), data=8)
def decoding_cache(mesh, mended):
    def step(caches, x, position):
        updated = []
        for cache in caches:
            updated.append(lax.dynamic_update_slice_in_dim(cache, x[:, None], position, 1))
            x = norm(jnp.einsum("bsd,bd->bd", updated[-1], x))
        return updated, x

    caches = [array(mesh, (256, 8192, 2048), "data")] * 4
    x, position = array(mesh, (256, 2048), "data"), array(mesh, (), dtype=jnp.int32)
    return jax.jit(step, donate_argnames="caches" if mended else ()), (caches, x, position)
