"""Large arrays that are copied, and not computed on."""

import jax
import jax.numpy as jnp
from jax import lax
from program import CUBLAS, array, mistake, norm, pin, training

LAYERS = 6


def mlp_weights(mesh, *stack):
    whole = [None] * len(stack)
    return {
        "gate": array(mesh, (*stack, 8192, 32768), *whole, None, "model"),
        "up": array(mesh, (*stack, 8192, 32768), *whole, None, "model"),
        "down": array(mesh, (*stack, 32768, 8192), *whole, "model"),
    }


def mlp(x, w):
    h = norm(x)
    return pin(x + (jax.nn.silu(h @ w["gate"]) * (h @ w["up"])) @ w["down"])


@mistake("copies", model=4)
def indexed_weights(mesh, mended):
    def model(weights, x):
        for i in range(LAYERS):
            x = mlp(x, weights[i] if mended else {name: w[i] for name, w in weights.items()})
        return x

    def sample(weights, x):
        return lax.fori_loop(0, 50, lambda _, x: model(weights, x), x)

    weights = [mlp_weights(mesh)] * LAYERS if mended else mlp_weights(mesh, LAYERS)
    return jax.jit(sample), (weights, array(mesh, (16, 8192)))


def attend_to_cache(x, w, cache, position):
    q, k, v = jnp.einsum("bd,cdhw->cbhw", norm(x), w)
    keys, values = (
        lax.dynamic_update_slice_in_dim(old, new[:, :, None], position, 2)
        for old, new in zip(cache, (k, v), strict=True)
    )
    shares = jax.nn.softmax(jnp.einsum("bhw,bhsw->bhs", q, keys))
    return x + jnp.einsum("bhs,bhsw->bhw", shares, values).reshape(x.shape), (keys, values)


@mistake("copies", options=CUBLAS, data=8)
def scanned_cache(mesh, mended):
    def decode(weights, caches, x, position):
        if not mended:
            return lax.scan(lambda x, a: attend_to_cache(x, *a, position), x, (weights, caches))
        updated = []
        for w, cache in zip(weights, caches, strict=True):
            x, cache = attend_to_cache(x, w, cache, position)
            updated.append(cache)
        return x, updated

    weight, cache = (3, 2048, 16, 128), (128, 16, 4096, 128)
    if mended:
        weights, caches = (
            [array(mesh, weight)] * LAYERS,
            [(array(mesh, cache, "data"),) * 2] * LAYERS,
        )
    else:
        weights = array(mesh, (LAYERS, *weight))
        caches = (array(mesh, (LAYERS, *cache), None, "data"),) * 2
    x, position = array(mesh, (128, 2048), "data"), array(mesh, (), dtype=jnp.int32)
    return jax.jit(decode, donate_argnums=1), (weights, caches, x, position)


@mistake("copies", options=CUBLAS, data=8)
def stacked_activations(mesh, mended):
    def layer(x, w):
        return pin(x + jax.nn.gelu(norm(x) @ w["up"]) @ w["down"], "data"), None

    def model(weights, x):
        return lax.scan(layer, x, weights, unroll=mended)[0]

    weights = {"up": array(mesh, (LAYERS, 1024, 4096)), "down": array(mesh, (LAYERS, 4096, 1024))}
    return training(model, weights, array(mesh, (8 * 32768, 1024), "data"))


@mistake("copies", data=8)
def shifted_window(mesh, mended):
    def step(window, x, position):
        if mended:
            window = lax.dynamic_update_slice_in_dim(window, x[:, None], position % 8192, 1)
        else:
            window = jnp.concatenate([window[:, 1:], x[:, None]], 1)
        return window, jnp.einsum("bsd,bd->bs", window, x)

    window, x = array(mesh, (256, 8192, 2048), "data"), array(mesh, (256, 2048), "data")
    return jax.jit(step, donate_argnums=0), (window, x, array(mesh, (), dtype=jnp.int32))


@mistake("copies", options=CUBLAS, data=8)
def transposed_cache(mesh, mended):
    order = "bhsw" if mended else "bshw"

    def step(keys, values, q):
        shares = jax.nn.softmax(jnp.einsum(f"bhrw,{order}->bhrs", q, keys))
        return jnp.einsum(f"bhrs,{order}->bhrw", shares, values)

    sizes = {"b": 256, "s": 8192, "h": 8, "w": 128}
    cache = array(mesh, [sizes[axis] for axis in order], "data")
    return jax.jit(step), (cache, cache, array(mesh, (256, 8, 8, 128), "data"))


@mistake("copies", model=4)
def stacked_in_the_step(mesh, mended):
    def model(weights, x):
        if not mended:
            weights = jax.tree.map(lambda *layers: jnp.stack(layers), *weights)
        return lax.scan(lambda x, w: (mlp(x, w), None), x, weights)[0]

    weights = mlp_weights(mesh, LAYERS) if mended else [mlp_weights(mesh)] * LAYERS
    return jax.jit(model), (weights, array(mesh, (512, 8192)))


@mistake("copies", data=8)
def rotating_carries(mesh, mended):
    def tick(_, fields):
        before, now = fields
        return now, 2 * now - before + 0.1 * (jnp.roll(now, 1, 1) + jnp.roll(now, -1, 1) - 2 * now)

    def waves(fields):
        return lax.fori_loop(0, 600, tick, fields, unroll=2 if mended else 1)

    field = array(mesh, (8 * 4096, 16384), "data", dtype=jnp.float32)
    return jax.jit(waves, donate_argnums=0), ((field, field),)
