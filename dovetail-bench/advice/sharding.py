"""Work that devices repeat, and activations that they hold whole."""

import jax
import jax.numpy as jnp
from jax import lax
from program import CUBLAS, array, mistake, norm, pin, training

WIDTH, HIDDEN, VOCABULARY = 4096, 14336, 65536


def layers(mesh, count, *, split="data", tensor=None):
    return {
        "up": array(mesh, (count, WIDTH, HIDDEN), None, split, tensor),
        "down": array(mesh, (count, HIDDEN, WIDTH), None, tensor, split),
    }


def stack(weights, x, *rows, tensor=None):
    """Layers that keep the sharding of `rows` if it is given."""

    def layer(x, w):
        hidden = jax.nn.gelu(norm(x) @ w["up"])
        hidden = pin(hidden, *rows, None, tensor) if rows else hidden
        x = x + hidden @ w["down"]
        return pin(x, *rows) if rows else x, None

    return lax.scan(layer, x, weights)[0]


@mistake("sharding", options=CUBLAS, data=16)
def lost_at_the_embedding(mesh, mended):
    def model(weights, tokens):
        x = weights["table"][tokens]
        return stack(weights["layers"], pin(x, "data") if mended else x)

    weights = {"table": array(mesh, (VOCABULARY, WIDTH), None, "data"), "layers": layers(mesh, 4)}
    return training(model, weights, array(mesh, (32, 2048), "data", dtype=jnp.int32))


def language_model(mesh, mended, tensor):
    def model(weights, x):
        x = stack(weights["layers"], x, "data", tensor=tensor)
        logits = pin(x @ weights["head"], "data" if mended else None, None, tensor)
        return jax.nn.logsumexp(logits.astype(jnp.float32), -1)

    head = array(mesh, (WIDTH, VOCABULARY), "data", tensor)
    weights = {"head": head, "layers": layers(mesh, 16, tensor=tensor)}
    return training(model, weights, array(mesh, (32, 2048, WIDTH), "data"))


@mistake("sharding", options=CUBLAS, data=8)
def logits_gathered(mesh, mended):
    return language_model(mesh, mended, None)


@mistake("sharding", options=CUBLAS, data=8, tensor=4)
def logits_gathered_beside_tensor_parallelism(mesh, mended):
    return language_model(mesh, mended, "tensor")


@mistake("sharding", options=CUBLAS, data=8)
def residual_pinned_whole(mesh, mended):
    def model(weights, x):
        def layer(x, w):
            normed = pin(norm(pin(x, "data" if mended else None)), "data" if mended else None)
            hidden = pin(jax.nn.gelu(pin(normed, "data") @ w["up"]), "data")
            return pin(x + hidden @ w["down"], "data"), None

        return lax.scan(layer, x, weights)[0]

    return training(model, layers(mesh, 8, split=None), array(mesh, (32, 2048, WIDTH), "data"))


def placed(mesh, split, *rows):
    weights = layers(mesh, 4, split=split)
    return training(stack, weights, array(mesh, (16, 2048, WIDTH), *rows))


@mistake("sharding", options=CUBLAS, data=8)
def nothing_is_split(mesh, mended):
    return placed(mesh, None, "data" if mended else None)


@mistake("sharding", options=CUBLAS, data=16)
def only_weights_are_split(mesh, mended):
    return placed(mesh, "data", "data" if mended else None)


@mistake("sharding", options=CUBLAS, data=4, model=2)
def idle_axis(mesh, mended):
    return placed(mesh, None, ("data", "model") if mended else "data")


@mistake("sharding", options=CUBLAS, data=8)
def served_scores_gathered(mesh, mended):
    def step(weights, x):
        logits = pin(stack(weights["layers"], x, "data") @ weights["head"], "data")
        shares = jax.nn.softmax(pin(logits, "data" if mended else None).astype(jnp.float32))
        return pin(jnp.max(shares, -1), "data" if mended else None)

    weights = {"head": array(mesh, (WIDTH, VOCABULARY)), "layers": layers(mesh, 8, split=None)}
    return jax.jit(step), (weights, array(mesh, (16, 1024, WIDTH), "data"))


@mistake("sharding", options=CUBLAS, data=8)
def optimizer_repeated(mesh, mended):
    def step(weights, moments, x):
        def loss(weights, x):
            for up, down in weights:
                x = pin(x + jax.nn.gelu(norm(x) @ up) @ down, "data")
            return jnp.mean(x.astype(jnp.float32) ** 2)

        grads = jax.grad(loss)(weights, x)
        mean = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, moments[0], grads)
        square = jax.tree.map(lambda s, g: 0.99 * s + 0.01 * g * g, moments[1], grads)
        steps = jax.tree.map(lambda m, s: (m * lax.rsqrt(s)).astype(x.dtype), mean, square)
        return jax.tree.map(lambda w, d: w - 1e-3 * d, weights, steps), (mean, square)

    def tree(*spec, dtype=jnp.bfloat16):
        shapes = ((WIDTH, HIDDEN), (HIDDEN, WIDTH))
        return [[array(mesh, shape, *spec, dtype=dtype) for shape in shapes]] * 6

    moment = tree("data" if mended else None, dtype=jnp.float32)
    state = (tree(), (moment, moment))
    kept = jax.tree.map(lambda w: w.sharding, state)
    jitted = jax.jit(step, donate_argnums=(0, 1), out_shardings=kept)
    return jitted, (*state, array(mesh, (8, 2048, WIDTH), "data"))


@mistake("sharding", options=CUBLAS, data=2, tensor=4)
def head_not_split(mesh, mended):
    def model(weights, x):
        x = stack(weights["layers"], x, "data", tensor="tensor")
        return jax.nn.logsumexp((x @ weights["head"]).astype(jnp.float32), -1)

    head = array(mesh, (WIDTH, VOCABULARY), "data", "tensor" if mended else None)
    weights = {"head": head, "layers": layers(mesh, 8, tensor="tensor")}
    return training(model, weights, array(mesh, (16, 2048, WIDTH), "data"))
