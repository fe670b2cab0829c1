import jax
import numpy as np
import pytest

import dovetail_jax
import training
from dovetail_jax import _offline, _options

HIDING = "xla_gpu_enable_latency_hiding_scheduler"
THRESHOLD = "xla_gpu_all_reduce_combine_threshold_bytes"


def compile_with(options, **jit_options):
    mesh = training.mesh_of(dovetail_jax.gpu_devices(2))
    x = jax.ShapeDtypeStruct((8,), "float32", sharding=jax.NamedSharding(mesh, jax.P("data")))
    step = jax.jit(lambda x: -x, **jit_options)
    return dovetail_jax.compile_for(step, x, mesh=mesh, options=options)


def test_xla_gets_the_values_that_strings_and_near_types_mean(tmp_path):
    compile_with(
        {
            "xla_dump_to": tmp_path,
            HIDING: "true",
            "xla_gpu_enable_triton_gemm": 0,
            THRESHOLD: "4321",
            "xla_gpu_all_gather_combine_threshold_bytes": 1e9,
            "xla_gpu_reduce_scatter_combine_threshold_bytes": np.int64(77),
            "xla_gpu_auto_spmd_partitioning_memory_budget_ratio": 3,
            "xla_disable_hlo_passes": ["cse", "algsimp"],
            "optimization_level": "O1",
        }
    )
    (file,) = tmp_path.glob("*.debug_options")
    assert {
        f"{HIDING}: true",
        "xla_gpu_enable_triton_gemm: false",
        f"{THRESHOLD}: 4321",
        "xla_gpu_all_gather_combine_threshold_bytes: 1000000000",
        "xla_gpu_reduce_scatter_combine_threshold_bytes: 77",
        "xla_gpu_auto_spmd_partitioning_memory_budget_ratio: 3.000000",
        'xla_disable_hlo_passes: "algsimp"',
    } <= set(file.read_text().splitlines())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({HIDING.replace("hiding", "hidding"): True}, f"hidding_scheduler. Did you mean {HIDING}?"),
        ({f"--{HIDING}": True}, f"Did you mean {HIDING}?"),
        ({"fast": True}, "has no option fast"),
        ({HIDING: "yes"}, f"{HIDING} takes true or false, not 'yes'"),
        ({THRESHOLD: "1GB"}, f"{THRESHOLD} takes a whole number, not '1GB'"),
        ({THRESHOLD: True}, f"{THRESHOLD} takes a whole number, not True"),
        ({THRESHOLD: None}, f"{THRESHOLD} does not take None"),
        ({"xla_gpu_enable_command_buffer": "FUSON"}, "one of its named values, not 'FUSON'"),
        ({"optimization_level": "O9"}, "optimization_level does not take 'O9'"),
        (f"--{HIDING}=true", f"must be a dict of XLA's flags, not '--{HIDING}=true'"),
    ],
)
def test_a_wrong_option_is_named(options, message):
    with pytest.raises(dovetail_jax.DovetailError) as caught:
        compile_with(options)
    assert caught.value.code == "bad_input"
    assert str(caught.value).endswith(message)


def test_a_wrong_option_of_the_jit_is_named():
    with pytest.raises(dovetail_jax.DovetailError, match="no option xla_quick"):
        compile_with(None, compiler_options={"xla_quick": True})


def test_the_options_that_are_forced_exist():
    assert _offline.WITHOUT_A_DEVICE.keys() <= _options.names()


def test_an_option_that_xla_lacks_is_not_forced(monkeypatch):
    monkeypatch.setitem(_offline.WITHOUT_A_DEVICE, "xla_of_another_release", True)
    assert "HloModule" in compile_with(None)
