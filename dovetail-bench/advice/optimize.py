"""Communication that XLA leaves exposed. The mend is the hook, and not a change to the program."""

import jax
from jax import lax
from program import CUBLAS, array, mistake, norm, pin, training

import dovetail_jax


def layers(mesh, mended, tensor):
    if mended:
        dovetail_jax.enable(cluster="h100")

    @jax.checkpoint
    def layer(x, w):
        hidden = jax.nn.gelu(pin(norm(x), "data") @ pin(w["up"], None, tensor))
        return pin(x + hidden @ pin(w["down"], tensor), "data", tensor), None

    weights = {
        "up": array(mesh, (16, 4096, 16384), None, "data", tensor),
        "down": array(mesh, (16, 16384, 4096), None, tensor, "data"),
    }
    x = array(mesh, (64, 4096, 4096), "data", tensor)
    return training(lambda weights, x: lax.scan(layer, x, weights)[0], weights, x)


@mistake("optimize", options=CUBLAS, data=64)
def sharded_weights(mesh, mended):
    return layers(mesh, mended, None)


@mistake("optimize", options=CUBLAS, data=16, tensor=4)
def tensor_parallelism(mesh, mended):
    return layers(mesh, mended, "tensor")
