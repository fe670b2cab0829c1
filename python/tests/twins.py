"""Tiny twins of the benchmark's jobs, which must keep XLA:CPU's numbers under forced rewrites.

Its arguments are the names of jobs. It needs a process of its own, for its 16 devices.
"""

import json
import logging
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from logging.handlers import BufferingHandler
from pathlib import Path

import jax
import numpy as np

import decoder
import dovetail_jax

# Each job's devices, and its choices. In bf16 a token's experts could differ between back ends.
JOBS = {
    "1b-fsdp32-unrolled": (16, {"scan": False, "remat": "dots"}),
    "7b-fsdp8": (8, {"remat": "dots", "tokens": 16}),
    "8b-fsdp64": (16, {}),
    "8b-fsdp32-accumulate4": (16, {"microbatches": 4}),
    "8b-replicas8-fsdp16": (16, {"replicas": 2}),
    "70b-fsdp256": (16, {"precision": "float32"}),
    "70b-fsdp64-tp4": (16, {"tensor": 4}),
    "405b-fsdp64-tp8": (16, {"tensor": 8}),
    "8x7b-fsdp8-ep8": (16, {"model": "experts", "expert": 8, "precision": "float32"}),
}
# As a share of an array's largest element. The two back ends round in different places.
TOLERANCES = {"float32": 5e-3, "bfloat16": 0.1}
SAME_KERNELS_TOLERANCES = {"float32": 1e-4, "bfloat16": 0.02}
FORCED = ["--force-rewrites", "--effort=quick"]


def assert_close(ours, theirs, tolerance):
    for a, b in zip(ours, theirs, strict=True):
        np.testing.assert_allclose(a, b, rtol=0, atol=tolerance * np.abs(b).max(), equal_nan=False)


def rewrites_in(record):
    said = record.getMessage()
    assert "refused" not in said, said
    kinds = re.findall(r"^  (\S+) saves", said, re.MULTILINE)[1:]
    assert kinds, f"nothing was rewritten: {said}"
    return kinds


def train(devices, choices):
    """The leaves of the arguments, and those of the results of each of three steps."""
    step, specs, _ = decoder.build(devices, **choices)
    state, tokens = decoder.arguments(specs)
    history = [shards((state, tokens))]
    for _ in range(3):
        state, loss = step(state, tokens)
        history.append(shards((state, loss)))
    return history


def shards(tree):
    """Each array as `dovetail run` has it, with a leading axis of devices."""
    by_device = (
        sorted(x.addressable_shards, key=lambda s: s.device.id) for x in jax.tree.leaves(tree)
    )
    return [np.stack([np.asarray(shard.data) for shard in each]) for each in by_device]


def dump_for_gpus(count, choices, folder):
    step, specs, mesh = decoder.build(dovetail_jax.gpu_devices(count), **choices)
    options = {
        "xla_gpu_enable_triton_gemm": False,
        "xla_dump_to": str(folder),
        "xla_dump_large_constants": True,
        "xla_dump_emitter_re": "none",
    }
    dovetail_jax.compile_for(step, *specs, mesh=mesh, options=options)


def dovetail(*words):
    command = [os.environ["DOVETAIL_COMMAND"], *words, "--json"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr + done.stdout
    return json.loads(done.stdout)


def run(module):
    inputs, outputs = module.with_name("in.npz"), module.with_suffix(".npz")
    notes = dovetail("run", module, "--inputs", inputs, "-o", outputs)["notes"]
    assert notes == [], notes
    with np.load(outputs) as arrays:
        return [arrays[f"out{i}"] for i in range(len(arrays))]


def check(name, folder):
    count, choices = JOBS[name]
    precision = decoder.Job(**choices).precision
    devices = jax.devices()[:count]
    given, adopted, exact = folder / "given", folder / "adopted", folder / "exact.hlo"

    def made_exact():
        assert dovetail("optimize", given, "-o", exact, "--exact", *FORCED)["rewrites"]
        return run(exact)

    arguments, first, *_, last = train(devices, choices)
    np.savez(folder / "in.npz", **{f"arg{i}": x for i, x in enumerate(arguments)})
    dump_for_gpus(count, choices, given)
    log = BufferingHandler(capacity=1000)
    logging.getLogger("dovetail_jax").addHandler(log)
    with ThreadPoolExecutor(1) as meanwhile:
        before, after_exact = meanwhile.submit(run, given), meanwhile.submit(made_exact)
        dovetail_jax.enable(options=FORCED)
        trained = train(devices, choices)[-1]
        dump_for_gpus(count, choices, adopted)
        dovetail_jax.disable()
        after = run(adopted)

    on_cpus, on_gpus = map(rewrites_in, log.buffer)
    assert_close(trained, last, SAME_KERNELS_TOLERANCES[precision])
    assert dovetail("check", adopted)["verdict"] == "safe"
    assert_close(after, first, TOLERANCES[precision])
    assert_close(after, before.result(), SAME_KERNELS_TOLERANCES[precision])
    assert [x.tobytes() for x in after_exact.result()] == [x.tobytes() for x in before.result()]
    print(f"{name} is right after {on_cpus} on CPUs and {on_gpus} on GPUs", flush=True)


if __name__ == "__main__":
    jax.config.update("jax_num_cpu_devices", 16)
    for job in sys.argv[1:]:
        with tempfile.TemporaryDirectory() as scratch:
            check(job, Path(scratch))
