"""One of a job's two processes. Arguments: the coordinator, this one's index, a cache, its moves.

A move is "join", "train", "impatient", or the settings for `enable`.
"""

import hashlib
import json
import sys
from types import SimpleNamespace

import jax
import numpy as np
from jax._src import compiler
from jax.sharding import NamedSharding
from jax.sharding import PartitionSpec as P

import dovetail_jax
import training

coordinator, index, cache, moves = sys.argv[1:]
jax.config.update("jax_num_cpu_devices", 2)
jax.config.update("jax_compilation_cache_dir", cache)
jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
# As on GPUs, let every process find its module in the cache. On CPUs each has its own key but only
# the first writes, and a cached module beside a fresh one can hang XLA:CPU with no hook at all.
compiler.distributed = SimpleNamespace(global_state=SimpleNamespace(process_id=0, client=None))


def spread(x):
    return jax.make_array_from_callback(x.shape, NamedSharding(mesh, P("data")), x.__getitem__)


for move in json.loads(moves):
    if move == "join":
        jax.distributed.initialize(
            coordinator,
            num_processes=2,
            process_id=int(index),
            cluster_detection_method="deactivate",
            coordinator_bind_address=coordinator,
        )
        mesh = training.mesh_of(jax.devices())
        step = training.make_step(mesh, donate_argnums=0)
        weights, batches = jax.tree.map(spread, training.inputs())
    elif move == "train":
        for _ in range(2):
            weights = jax.block_until_ready(step(weights, batches))
        order = training.order_in(step.lower(weights, batches).compile().as_text())
        numbers = np.asarray(weights[0].addressable_data(0))
        print("trained", *(hashlib.sha256(x).hexdigest() for x in (str(order).encode(), numbers)))
    elif move == "impatient":
        dovetail_jax._hosts._PATIENCE_WITH_OTHER_SETTINGS_SECONDS = 1
        dovetail_jax._hosts._EXIT_SECONDS = 1
    else:
        dovetail_jax.enable(**move)
