import subprocess
import sys

import jax
import pytest
from jax.experimental import topologies

import dovetail_jax
import training
from dovetail_jax._gpus import GPUS


def test_a_plain_function_is_compiled_for_its_mesh(dovetail):
    mesh = training.mesh_of(jax.devices())
    step = training.make_step(mesh)
    text = dovetail_jax.compile_for(lambda *a: step(*a), *training.specs(), mesh=mesh)
    report = dovetail("analyze", text)
    assert (report["devices"], report["cluster"]) == (4, "h100")
    assert report["collectives"]


@pytest.mark.parametrize("gpu", GPUS)
def test_each_gpu_compiles_with_its_donations_and_is_priced_as_itself(gpu, dovetail):
    mesh = training.mesh_of(dovetail_jax.gpu_devices(32, gpu))
    step = training.make_step(mesh, donate_argnums=0)
    text = dovetail_jax.compile_for(step, *training.specs(), mesh=mesh)
    assert "input_output_alias" in text
    report = dovetail("analyze", text)
    assert (report["devices"], report["cluster"]) == (32, gpu)
    assert report["step_us"] == dovetail("analyze", text, "--cluster", gpu)["step_us"] > 0


def test_the_text_tells_of_multi_streaming():
    mesh = training.mesh_of(dovetail_jax.gpu_devices(4))
    options = {"xla_gpu_experimental_enable_collective_multi_streaming": True}
    step = training.make_step(mesh)
    text = dovetail_jax.compile_for(step, *training.specs(), mesh=mesh, options=options)
    assert 'dovetail_collective_streams="2"' in text.partition("\n")[0]


def test_the_text_tells_the_axes_that_split_each_argument_that_is_used():
    auto = (jax.sharding.AxisType.Auto,) * 2
    mesh = jax.make_mesh((4, 2), ("data", "tensor"), auto, devices=dovetail_jax.gpu_devices(8))
    splits = [jax.P(None, "tensor"), jax.P("data"), jax.P(("data", "tensor")), jax.P()]
    specs = [
        jax.ShapeDtypeStruct((8, 8), "float32", sharding=jax.NamedSharding(mesh, split))
        for split in splits
    ]
    text = dovetail_jax.compile_for(lambda a, unused, b, c: (-a, -b, -c), *specs, mesh=mesh)
    assert 'dovetail_mesh="data=4,tensor=2",dovetail_argument_axes="2,3,0"' in text


@pytest.mark.parametrize(("count", "gpu"), [(1, "h100"), (12, "h100"), (128, "gb200")])
def test_the_last_host_need_not_be_full(count, gpu):
    assert [device.id for device in dovetail_jax.gpu_devices(count, gpu)] == list(range(count))


@pytest.mark.parametrize(("gpu", "kernel"), [("h100", "cub_sort_pairs"), ("a100", " sort(")])
def test_a_large_sort_is_cubs_where_xla_knows_its_scratch_space(gpu, kernel):
    mesh = training.mesh_of(dovetail_jax.gpu_devices(4, gpu))
    keys = jax.ShapeDtypeStruct((1 << 20,), "int32", sharding=jax.NamedSharding(mesh, jax.P()))
    assert kernel in dovetail_jax.compile_for(jax.numpy.argsort, keys, mesh=mesh)


def test_the_example_goes_from_a_function_to_a_report(root, tmp_path):
    example = [sys.executable, root / "examples/jax_report.py"]
    printed = subprocess.run(example, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "512 x h100" in printed.stdout
    assert "jax_report.py" in (tmp_path / "report.html").read_text()


def test_a_missing_plugin_is_named(monkeypatch):
    real = topologies.get_topology_desc
    monkeypatch.setattr(
        topologies, "get_topology_desc", lambda **given: real(**given | {"platform": "absent"})
    )
    with pytest.raises(dovetail_jax.DovetailError, match="CUDA plugin"):
        dovetail_jax.gpu_devices(8)


def test_the_gpus_are_those_of_the_built_in_clusters(root):
    assert set(GPUS) == {file.stem for file in (root / "clusters").glob("*.json")}


def test_a_wrong_gpu_or_count_is_refused():
    with pytest.raises(ValueError, match="choose from a100"):
        dovetail_jax.gpu_devices(8, "h1000")
    with pytest.raises(ValueError, match="1 or more"):
        dovetail_jax.gpu_devices(0)
