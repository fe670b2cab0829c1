"""Collectives so small that their number sets their time."""

import jax
import jax.numpy as jnp
from jax import lax
from jax.sharding import PartitionSpec as P
from program import CUBLAS, array, mistake, norm, pin


@mistake("small_collectives", options=CUBLAS, data=32)
def metric_in_a_loop(mesh, mended):
    def local(w, x):
        def tick(x, _):
            x = jnp.tanh(x @ w)
            energy = jnp.sum(x.astype(jnp.float32) ** 2)
            return x, energy if mended else jnp.sqrt(lax.psum(energy, "data"))

        x, norms = lax.scan(tick, x, length=500)
        return x, jnp.sqrt(lax.psum(norms, "data")) if mended else norms

    step = jax.shard_map(local, in_specs=(P(), P("data")), out_specs=(P("data"), P()))
    return jax.jit(step), (array(mesh, (1024, 1024)), array(mesh, (32 * 512, 1024), "data"))


@mistake("small_collectives", options=CUBLAS, data=32)
def sharded_scales(mesh, mended):
    def model(weights, scales, x):
        def layer(x, a):
            return pin(jnp.tanh((norm(x) * a[1]) @ a[0]), "data"), None

        return lax.scan(layer, x, (weights, scales))[0]

    scales = array(mesh, (96, 1024), None, None if mended else "data")
    x = array(mesh, (32 * 1024, 1024), "data")
    return jax.jit(model), (array(mesh, (96, 1024, 1024)), scales, x)


@mistake("small_collectives", data=16)
def one_for_each_leaf(mesh, mended):
    def exchange(x):
        return lax.all_to_all(x, "data", 0, 0, tiled=True)

    def local(leaves):
        if mended:
            return list(jnp.unstack(exchange(jnp.stack(leaves, 1)), axis=1))
        return [exchange(leaf) for leaf in leaves]

    step = jax.shard_map(local, in_specs=P("data"), out_specs=P("data"))
    return jax.jit(step), ([array(mesh, (16 * 16, 256), "data")] * 40,)


@mistake("small_collectives", options=CUBLAS, model=16)
def sharded_recurrence(mesh, mended):
    def run(up, down, h):
        return lax.fori_loop(0, 1000, lambda _, h: pin(jnp.tanh(h @ up) @ down), h)

    axis = None if mended else "model"
    up, down = array(mesh, (512, 2048), None, axis), array(mesh, (2048, 512), axis)
    return jax.jit(run), (up, down, array(mesh, (32, 512)))
