"""Checkpoints that keep nothing, on devices with memory to spare."""

import jax
import jax.numpy as jnp
from jax import lax
from jax.ad_checkpoint import checkpoint_name
from program import CUBLAS, array, mistake, norm, pin, training

DOTS = jax.checkpoint_policies.dots_saveable


def layer(x, w):
    mixed = checkpoint_name(norm(x) @ pin(w["mix"]), "mix")
    x = x + jnp.tanh(mixed)
    h = norm(x)
    wide = jax.nn.silu(h @ pin(w["gate"])) * (h @ pin(w["up"]))
    return pin(x + wide @ pin(w["down"]), "data"), None


def layer_weights(mesh, width, hidden, *stack):
    shapes = {
        "mix": (width, width),
        "gate": (width, hidden),
        "up": (width, hidden),
        "down": (hidden, width),
    }
    whole = [None] * len(stack)
    return {name: array(mesh, (*stack, *shape), *whole, "data") for name, shape in shapes.items()}


def scanned(policy):
    return lambda weights, x: lax.scan(jax.checkpoint(layer, policy=policy), x, weights)[0]


@mistake("recomputation", options=CUBLAS, data=8)
def scanned_layers(mesh, mended):
    x = array(mesh, (8 * 8192, 4096), "data")
    return training(scanned(DOTS if mended else None), layer_weights(mesh, 4096, 12288, 24), x)


@mistake("recomputation", data=8)
def python_loop(mesh, mended):
    def model(weights, x):
        for w in weights:
            x, _ = jax.checkpoint(layer, policy=DOTS if mended else None)(x, w)
        return x

    x = array(mesh, (8 * 16384, 2048), "data")
    return training(model, [layer_weights(mesh, 2048, 8192)] * 3, x)


@mistake("recomputation", options=CUBLAS, data=8)
def room_for_some(mesh, mended):
    policy = jax.checkpoint_policies.save_only_these_names("mix") if mended else None
    x = array(mesh, (8 * 16384, 8192), "data")
    return training(scanned(policy), layer_weights(mesh, 8192, 12288, 48), x)
