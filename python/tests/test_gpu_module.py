"""The hook inside XLA's GPU compiler, for GPUs that are not there."""

import dataclasses
import re

import jax
import jax.numpy as jnp
import pytest
from jax.sharding import NamedSharding
from jax.sharding import PartitionSpec as P

import dovetail_jax
import training
from dovetail_jax._gpus import GPUS

WIDTH = 4096


def compile_on(gpu, **options):
    mesh = training.mesh_of(dovetail_jax.gpu_devices(16, gpu))
    rows = NamedSharding(mesh, P("data"))

    @jax.jit(donate_argnums=1)
    def layers(weights, x):
        for w in weights:
            whole = jax.lax.with_sharding_constraint(w, P())
            x = jax.lax.with_sharding_constraint(jnp.tanh(x @ whole), rows)
        return x

    weight = jax.ShapeDtypeStruct((WIDTH, WIDTH), jnp.bfloat16, sharding=rows)
    batch = jax.ShapeDtypeStruct((16 * WIDTH, WIDTH), jnp.bfloat16, sharding=rows)
    options |= {"xla_gpu_all_gather_combine_threshold_bytes": 1}
    return dovetail_jax.compile_for(layers, [weight] * 6, batch, mesh=mesh, options=options)


def figure(pattern, line):
    return float(re.search(pattern, line)[1])


def test_xla_adopts_the_order_and_keeps_the_donation(dovetail, messages):
    before = dovetail("analyze", compile_on("b200"))
    dovetail_jax.enable(effort="quick")
    text = compile_on("b200")
    after = dovetail("analyze", text)
    assert after["step_us"] < 0.95 * before["step_us"]
    assert "input_output_alias" in text
    assert dovetail("check", text)["verdict"] == "safe"
    (line,) = messages()
    assert "on b200" in line
    assert figure(r"-> ([\d.]+) ms", line) * 1000 == pytest.approx(after["step_us"], rel=0.03)


def test_a_dump_predicts_what_the_hook_gains(dovetail, tmp_path):
    predicted = dovetail("optimize", compile_on("h100"), "-o", tmp_path / "out.hlo")["after"]
    dovetail_jax.enable()
    assert dovetail("analyze", compile_on("h100"))["step_us"] == pytest.approx(
        predicted["step_us"], rel=0.02
    )


def test_the_limit_follows_the_device_and_the_environment(monkeypatch, messages):
    monkeypatch.setenv("XLA_PYTHON_CLIENT_MEM_FRACTION", "0.5")
    dovetail_jax.enable(effort="quick")
    compile_on("a100-40gb")
    expected_gib = GPUS["a100-40gb"].memory_bytes * 0.5 * 0.9 / 2**30
    assert figure(r"of ([\d.]+) GiB", messages()[0]) == pytest.approx(expected_gib, abs=0.01)


def test_an_unknown_gpu_must_be_described_and_keeps_its_own_memory(monkeypatch, messages):
    small = dataclasses.replace(GPUS["a100"], name="NVIDIA A30", memory_bytes=20 * 2**30)
    monkeypatch.setitem(GPUS, "small", small)
    dovetail_jax.enable(effort="quick")
    with pytest.raises(jax.errors.JaxRuntimeError, match=r"NVIDIA A30.*enable\(cluster="):
        compile_on("small")
    dovetail_jax.enable(cluster="a100", effort="quick")
    compile_on("small")
    assert "of 13.50 GiB" in messages()[0]
