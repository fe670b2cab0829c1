"""What real trainers hold compiles for absent GPUs, or is refused plainly."""

import functools
import re
import sys
import types

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax
from jax._src.cudnn import fused_attention_stablehlo as cudnn
from jax.experimental import checkify, io_callback
from jax.experimental.compilation_cache import compilation_cache
from jax.experimental.custom_partitioning import custom_partitioning
from jax.experimental.mosaic.gpu import utils as mosaic
from jax.experimental.pallas import mosaic_gpu

import dovetail_jax
import training
from dovetail_jax import DovetailError, _absent, _offline, _refusals

CALLBACK = 'custom_call_target="xla_ffi_python_gpu_callback"'


@functools.cache
def mesh_of(gpu):
    return training.mesh_of(dovetail_jax.gpu_devices(16, gpu))


def spec(*shape, dtype="float32", gpu="h100"):
    sharding = jax.NamedSharding(mesh_of(gpu), jax.P("data"))
    return jax.ShapeDtypeStruct(shape or (128, 128), dtype, sharding=sharding)


def compiled(function, *specs):
    specs = specs or (spec(),)
    return dovetail_jax.compile_for(function, *specs, mesh=specs[0].sharding.mesh)


def on_each_device(function):
    return jax.shard_map(function, in_specs=jax.P("data"), out_specs=jax.P("data"), check_vma=False)


def like(x):
    return jax.ShapeDtypeStruct(x.shape, x.dtype)


def gradient_of_layers(layer, x, **remat):
    body = jax.checkpoint(lambda x, _: (layer(x), None), **remat)
    return jax.grad(lambda x: lax.scan(body, x, length=3)[0].sum())(x)


def printing(x):
    jax.debug.print("{}", x.sum())
    return jnp.tanh(x @ x.T @ x)


def with_every_callback(x):
    x = io_callback(np.sin, like(x), x, ordered=True)
    x = jax.pure_callback(np.cos, like(x), x)
    jax.debug.callback(print, x, partitioned=True)
    return on_each_device(printing)(gradient_of_layers(printing, x))


def callbacks_in(text):
    """Each one's target, and whether it has a side effect and a token."""
    return sorted(
        (found[1], "custom_call_has_side_effect=true" in line, "token[]" in line)
        for line in text.splitlines()
        if (found := re.search(r'target="(\w+python)_[cg]pu_callback"', line))
    )


def test_callbacks_are_those_of_a_job_that_runs(dovetail):
    text = compiled(with_every_callback)
    cpus = training.mesh_of(jax.devices())
    x = jax.ShapeDtypeStruct((128, 128), "float32", sharding=jax.NamedSharding(cpus, jax.P("data")))
    assert callbacks_in(text) == callbacks_in(compiled(with_every_callback, x))
    assert ("xla_ffi_python", True, True) in callbacks_in(text)
    assert "cpu_callback" not in text
    assert dovetail("analyze", text)["step_us"] > 0
    assert dovetail("check", text)["verdict"] == "safe"


def test_the_hook_keeps_the_callbacks(dovetail, messages):
    dovetail_jax.enable(effort="quick", options=["--force-rewrites"])
    text = compiled(with_every_callback)
    assert len(messages()) == 1
    assert len(set(callbacks_in(text))) == 4
    assert dovetail("check", text)["verdict"] == "safe"


def test_the_users_own_lowering_takes_callbacks():
    assert CALLBACK in _offline.compile_lowered(jax.jit(printing).lower(spec()), None)


def test_callbacks_still_run_on_the_cpu():
    compiled(printing)
    double = jax.jit(lambda x: jax.pure_callback(lambda x: 2 * x, like(x), x))
    assert double(jnp.float32(2)) == 4


def test_the_persistent_cache_is_left_to_devices_that_run(tmp_path):
    settings = {
        "jax_compilation_cache_dir": str(tmp_path),
        "jax_persistent_cache_min_compile_time_secs": 0,
    }
    earlier = {name: getattr(jax.config, name) for name in settings}
    try:
        for name, value in settings.items():
            jax.config.update(name, value)
        compilation_cache.reset_cache()
        compiled(lambda x: x + 1)
        assert not list(tmp_path.iterdir())
        jax.jit(lambda x: x + 2)(1)
        assert list(tmp_path.iterdir())
    finally:
        for name, value in earlier.items():
            jax.config.update(name, value)
        compilation_cache.reset_cache()


def checked(x):
    return checkify.checkify(jnp.log, checkify.float_checks)(x)


def offloading(x):
    policy = jax.checkpoint_policies.offload_dot_with_no_batch_dims("device", "pinned_host")
    return gradient_of_layers(lambda x: jnp.tanh(x @ x), x, policy=policy)


def add_one(x, out):
    out[...] = x[...] + 1


def mosaic_kernel(x):
    return mosaic_gpu.kernel(add_one, out_type=like(x))(x)


def ragged_exchange(x):
    sizes = x[0, :16].astype("int32")
    return lax.ragged_all_to_all(x, -x, sizes, sizes, sizes, sizes, axis_name="data")


def fp8_product(x):
    x = x.astype("float8_e4m3fn")
    return jnp.dot(x, x, preferred_element_type="bfloat16")


def unregistered(x):
    return jax.ffi.ffi_call("not_registered", like(x))(x)


@pytest.mark.parametrize(
    ("function", "mark"),
    [
        (checked, "all-reduce"),
        (offloading, "S(5)"),
        (on_each_device(mosaic_kernel), "mosaic_gpu"),
        (on_each_device(ragged_exchange), "all-to-all"),
        (on_each_device(unregistered), "not_registered"),
        (lambda x: lax.conv(x[:, None, None], x[None, None, :1, :3], (1, 1), "SAME"), "cudnn$conv"),
        (jnp.linalg.cholesky, "cusolver"),
        (lambda x: lax.ragged_dot(x, jnp.stack([x, -x]), x[0, :2].astype("int32")), "ragged_dot"),
        (fp8_product, "f8e4m3fn"),
        (lambda x: lax.top_k(x + jax.random.normal(jax.random.key(0), x.shape), 4), "top_k"),
        (lambda x: x + jnp.zeros(128) + jax.device_put(np.cos(np.arange(128.0))), "constant"),
    ],
)
def test_it_compiles(function, mark):
    assert mark in compiled(function)


@pytest.mark.parametrize(("gpu", "major"), [("a100", 8), ("h100", 9), ("b200", 10)])
def test_a_mosaic_kernel_is_for_the_absent_gpu(gpu, major):
    seen = set()

    def kernel(x, out):
        seen.add(mosaic.get_arch().major)
        add_one(x, out)

    step = on_each_device(lambda x: mosaic_gpu.kernel(kernel, out_type=like(x))(x))
    _offline.lower(step, [spec(gpu=gpu)], mesh_of(gpu))
    assert seen == {major}
    assert jax.extend.backend.get_default_device().platform == "cpu"


def attention(q):
    return jax.nn.dot_product_attention(q, q, q, is_causal=True, implementation="cudnn")


def scaled_product(x):
    scales = x[..., :4].astype("float8_e8m0fnu")
    return jax.nn.scaled_matmul(x, x, scales, scales)


@pytest.mark.parametrize(
    ("function", "shape", "dtype"),
    [(attention, (16, 128, 2, 64), "bfloat16"), (scaled_product, (16, 128, 128), "float8_e4m3fn")],
)
def test_a_missing_cudnn_is_named_with_its_mend(function, shape, dtype):
    with pytest.raises(DovetailError, match=r"pip install .* nvidia-cudnn-cu12==") as caught:
        compiled(function, spec(*shape, dtype=dtype, gpu="b200"))
    assert caught.value.code == "unsuitable_jax"


@pytest.mark.parametrize("mesh_is_given", [True, False])
def test_attention_has_the_limits_of_the_absent_gpu(mesh_is_given, monkeypatch):
    monkeypatch.setattr(cudnn, "check_cudnn_version", lambda: 91900)

    def lower_for(gpu):
        large_heads = spec(16, 128, 2, 256, dtype="bfloat16", gpu=gpu)
        return _offline.lower(attention, [large_heads], mesh_of(gpu) if mesh_is_given else None)

    lower_for("h100")
    with pytest.raises(NotImplementedError, match="head dim must be <= 128"):
        lower_for("a100")


NO_ENGINE = "NOT_FOUND: cuDNN reports no supported engine for the graph\nWarning: Reason: "
NO_DRIVER = f"{NO_ENGINE}this->libcuda == nullptr\n"
TOO_NEW = "INTERNAL: !json_object.HasMember(key)\nin target_config/cudnn_device_props.cc(36)"
TOO_WIDE = "INTERNAL: Num hidden_dim should be less\nin cuda/cuda_dnn.cc(7103): 'graph_.validate()'"


@pytest.mark.parametrize(
    ("said", "has_driver", "commands"),
    [
        (NO_DRIVER, False, ["conda", "export"]),
        (TOO_NEW, False, ["pip", "conda", "export"]),
        (TOO_NEW, True, ["pip"]),
    ],
)
def test_a_cudnn_that_cannot_plan_gets_all_its_mends(said, has_driver, commands, monkeypatch):
    monkeypatch.setattr(_refusals, "_has_driver_library", lambda: has_driver)
    _, *lines = str(_refusals.of_compilation(said, "H100")).splitlines()
    assert [line.split()[0] for line in lines] == commands


@pytest.mark.parametrize(
    ("said", "reason"),
    [(f"{NO_ENGINE}odd\nmore", "(odd)"), (TOO_WIDE, "(Num hidden_dim should be less)")],
)
def test_a_call_without_a_kernel_gets_cudnns_reason(said, reason):
    assert reason in str(_refusals.of_compilation(said, "H100"))


def test_an_xla_that_asks_a_device_is_refused_plainly():
    said = "INTERNAL: cuda_get_device(&device) failed\nin cuda/cuda_dnn.cc(1)"
    assert _refusals.of_compilation(said, "H100").code == "needs_gpu"


def zeros_under_the_mesh():
    with jax.set_mesh(mesh_of("h100")):
        return jnp.zeros(16)


@pytest.mark.parametrize(
    "make",
    [
        zeros_under_the_mesh,
        lambda: jax.device_put(np.ones(16), spec().sharding),
        lambda: jax.device_put(jnp.ones(16), spec().sharding),
        lambda: jax.device_put(np.ones(16), mesh_of("h100").devices[0]),
        lambda: jax.make_array_from_callback((16,), spec().sharding, lambda _: np.ones(1)),
    ],
)
def test_an_array_on_absent_gpus_is_refused_plainly(make):
    with pytest.raises(DovetailError, match=r"jax\.eval_shape") as caught:
        make()
    assert caught.value.code == "needs_gpu"


def test_an_error_of_the_function_is_kept():
    def broken(x):
        raise RuntimeError("No such compile option: 'mine'")

    with pytest.raises(RuntimeError) as caught:
        compiled(broken)
    assert type(caught.value) is RuntimeError


def test_the_lowered_text_holds_no_address():
    def lowered(factor):
        scale = custom_partitioning(lambda x: factor * x)
        scale.def_partition(
            partition=lambda mesh, xs, out: (mesh, scale.fun, out.sharding, (xs[0].sharding,)),
            sharding_rule="i j -> i j",
        )

        def step(x):
            jax.debug.inspect_array_sharding(x, callback=lambda _: None)
            return printing(scale(x))

        return _offline.lower(step, [spec()], mesh_of("h100"))

    first, second = lowered(2), lowered(2)
    assert "CustomSPMDPartitioning" in _absent.stable_text(first)
    assert _absent.stable_text(first) == _absent.stable_text(second)
    assert CALLBACK in _offline.compile_lowered(first, None)


def test_a_jit_of_equinoxs_kind_keeps_its_donations(monkeypatch):
    module = types.ModuleType("equinox._jit")
    is_array = module.is_array = lambda leaf: isinstance(leaf, jax.Array)
    monkeypatch.setitem(sys.modules, module.__name__, module)

    class FilterJit:
        __module__ = module.__name__

        def lower(self, *arguments):
            static = [i for i, one in enumerate(arguments) if not module.is_array(one)]
            step = jax.jit(
                lambda x, activation: activation(x), donate_argnums=0, static_argnums=static
            )
            return types.SimpleNamespace(lowered=step.lower(*arguments))

    assert "input_output_alias" in compiled(FilterJit(), spec(), jnp.tanh)
    assert module.is_array is is_array
