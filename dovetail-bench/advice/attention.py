"""Attention that writes its scores to memory."""

import jax
import jax.numpy as jnp
from jax import lax
from program import CUBLAS, array, mistake, norm, pin, training


def fused(q, k, v, **choices):
    return jax.nn.dot_product_attention(q, k, v, implementation="cudnn", **choices)


def layer_weights(mesh, heads, kv_heads, width, *stack, dtype=jnp.bfloat16):
    model = heads * width
    shapes = {
        "q": (model, heads, width),
        "k": (model, kv_heads, width),
        "v": (model, kv_heads, width),
        "o": (heads, width, model),
    }
    return {name: array(mesh, (*stack, *shape), dtype=dtype) for name, shape in shapes.items()}


def layer(attend, x, w):
    q, k, v = (jnp.einsum("btd,dhw->bthw", norm(x), w[name]) for name in "qkv")
    return pin(x + jnp.einsum("bthw,hwd->btd", attend(q, k, v), w["o"]), "data")


def unrolled(attend):
    def model(weights, x):
        for w in weights:
            x = layer(attend, x, w)
        return x

    return model


def scanned(attend, wrap=lambda body: body):
    return lambda weights, x: lax.scan(wrap(lambda x, w: (layer(attend, x, w), None)), x, weights)[
        0
    ]


def by_hand(q, k, v):
    scores = jnp.einsum("bqhw,bkhw->bhqk", q, k) * q.shape[-1] ** -0.5
    return jnp.einsum("bhqk,bkhw->bqhw", jax.nn.softmax(scores), v)


@mistake("attention", data=8)
def einsum_encoder(mesh, mended):
    weights = [layer_weights(mesh, 16, 16, 64)] * 2
    x = array(mesh, (64, 2048, 1024), "data")
    return training(unrolled(fused if mended else by_hand), weights, x)


@mistake("attention", options=CUBLAS, data=8)
def grouped_query_remat(mesh, mended):
    def attend(q, k, v):
        if mended:
            return fused(q, k, v, is_causal=True)
        grouped = q.reshape(*k.shape[:3], -1, q.shape[-1])
        scores = jnp.einsum("bqgrw,bkgw->bgrqk", grouped, k).astype(jnp.float32)
        scores = jnp.where(jnp.tril(jnp.ones(scores.shape[-2:], bool)), scores, -1e30)
        shares = jax.nn.softmax(scores).astype(v.dtype)
        return jnp.einsum("bgrqk,bkgw->bqgrw", shares, v).reshape(q.shape)

    x = array(mesh, (16, 4096, 2048), "data")
    return training(scanned(attend, jax.checkpoint), layer_weights(mesh, 16, 4, 128, 12), x)


@mistake("attention", data=8)
def scan_that_keeps_scores(mesh, mended):
    x = array(mesh, (64, 1024, 1024), "data")
    return training(scanned(fused if mended else by_hand), layer_weights(mesh, 8, 8, 128, 12), x)


@mistake("attention", data=8)
def prefill(mesh, mended):
    def attend(q, k, v):
        kernel = "cudnn" if mended else None
        return jax.nn.dot_product_attention(q, k, v, is_causal=True, implementation=kernel)

    x = array(mesh, (8, 8192, 4096), "data")
    return jax.jit(scanned(attend)), (layer_weights(mesh, 32, 8, 128, 16), x)


@mistake("attention", options=CUBLAS, data=8)
def float32_with_bias(mesh, mended):
    def model(weights, x, bias):
        def attend(q, k, v):
            if mended:
                q, k, v, narrow = (a.astype(jnp.bfloat16) for a in (q, k, v, bias))
                return fused(q, k, v, bias=narrow).astype(x.dtype)
            scores = jnp.einsum("bqhw,bkhw->bhqk", q, k) / 8 + bias
            return jnp.einsum("bhqk,bkhw->bqhw", jax.nn.softmax(scores), v)

        return unrolled(attend)(weights, x)

    weights = [layer_weights(mesh, 12, 12, 64, dtype=jnp.float32)] * 2
    x = array(mesh, (128, 1024, 768), "data", dtype=jnp.float32)
    return training(model, weights, x, array(mesh, (1, 12, 1024, 1024), dtype=jnp.float32))
