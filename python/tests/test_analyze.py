import dataclasses
import html
import json
import os
import re
import subprocess
import sys
from types import SimpleNamespace

import jax
import jax.numpy as jnp
import pytest
from jax.sharding import AxisType, NamedSharding
from jax.sharding import PartitionSpec as P

import dovetail_jax
import training
from dovetail_jax import DovetailError, analyze
from dovetail_jax._gpus import GPUS

# A loop that only its data ends, around a kernel that Dovetail does not know.
OPEN_LOOP = """HloModule open, is_scheduled=true, num_partitions=1

body {
  x = f32[1024] parameter(0)
  ROOT y = f32[1024] custom-call(x), custom_call_target="mine", metadata={
    op_name="jit(f)/<b>scope</b>/call" source_file="<script>a&b.py" source_line=3}
}

condition {
  state = f32[1024] parameter(0)
  ROOT more = pred[] custom-call(state), custom_call_target="goes_on"
}

ENTRY main {
  first = f32[1024] parameter(0)
  ROOT loop = f32[1024] while(first), condition=condition, body=body
}
"""

CELL = """
def product(x):
    return jax.numpy.tanh(x @ x)

result = dovetail_jax.analyze(product, spec, mesh=mesh)
"""


@pytest.fixture(scope="module")
def mesh():
    return training.mesh_of(dovetail_jax.gpu_devices(8, "b200"))


@pytest.fixture(scope="module")
def spec(mesh):
    return jax.ShapeDtypeStruct((4096, 4096), jnp.bfloat16, sharding=NamedSharding(mesh, P("data")))


@pytest.fixture(scope="module")
def open_loop():
    return analyze(OPEN_LOOP, trip_counts={"loop": 7}, kernel_times={"mine": "2ms"})


def square(x):
    return x @ x


def as_json(value):
    """Without what the command leaves out."""
    if isinstance(value, dict):
        return {key: as_json(one) for key, one in value.items() if one is not None}
    return [as_json(one) for one in value] if isinstance(value, tuple | list) else value


def test_each_stage_of_a_function_gives_the_same_step_on_its_own_gpu(mesh, spec):
    lowered = jax.jit(square).lower(spec)
    results = [analyze(square, spec, mesh=mesh), analyze(lowered), analyze(lowered.compile())]
    assert {(one.cluster, one.devices) for one in results} == {("b200", 8)}
    assert len({one.step_us for one in results}) == 1
    assert results[0].collectives[0].opcode.startswith("all-gather")


def test_collectives_are_told_by_the_axes_of_the_functions_mesh():
    devices = dovetail_jax.gpu_devices(8)
    mesh = jax.make_mesh((4, 2), ("rows", "columns"), (AxisType.Auto,) * 2, devices=devices)
    x = jax.ShapeDtypeStruct((64, 64), "float32", sharding=NamedSharding(mesh, P(*mesh.axis_names)))
    result = analyze(jax.jit(lambda x: x.sum(1)).lower(x).compile())
    assert [group.axis for group in result.collective_groups] == ["columns"]


def test_a_jitted_function_keeps_its_options_and_needs_no_mesh(spec, monkeypatch):
    monkeypatch.setattr(dovetail_jax._analyze, "_run", lambda command, module, words: module)
    own = {"xla_gpu_experimental_enable_collective_multi_streaming": True}
    text = analyze(jax.jit(square, donate_argnums=0, compiler_options=own), spec)
    assert "input_output_alias" in text
    assert 'dovetail_collective_streams="2"' in text


def test_a_librarys_own_jit_keeps_its_donation_at_each_stage(spec, monkeypatch):
    monkeypatch.setattr(dovetail_jax._analyze, "_run", lambda command, module, words: module)
    lowered = jax.jit(jnp.tanh, donate_argnums=0).lower(spec)

    def jitted(x):
        raise AssertionError("it was traced again")

    jitted.trace = jitted.lower = lambda x: SimpleNamespace(lowered=lowered)
    for program in (jitted, spec), (SimpleNamespace(compiled=lowered.compile()),):
        assert "input_output_alias" in analyze(*program)


def test_one_run_gives_all_of_the_commands_json(root, monkeypatch):
    runs, run = [], subprocess.run

    def recorded(*words, **named):
        runs.append(run(*words, **named))
        return runs[-1]

    monkeypatch.setattr(subprocess, "run", recorded)
    results = [
        analyze(root / "examples/scan-32.hlo.gz"),
        analyze(root / "examples/overlap.hlo", profile=root / "examples/overlap.pbtxt"),
        analyze(OPEN_LOOP),
    ]
    for result, ended in zip(results, runs, strict=True):
        fields = dataclasses.asdict(result) | {"text": None, "page": None}
        assert as_json(fields) == as_json(json.loads(ended.stdout))


def test_the_result_prints_as_the_command_does(open_loop):
    known = ["--trip-count", "loop=7", "--kernel-time", "mine=2ms"]
    words = [os.environ["DOVETAIL_COMMAND"], "analyze", "-", *known]
    printed = subprocess.run(words, input=OPEN_LOOP, capture_output=True, text=True).stdout
    assert f"{open_loop}\n" == printed


def test_a_dump_folder_takes_the_cluster_the_mesh_and_the_limit_given(root, tmp_path, messages):
    file = tmp_path / "module_0001.jit_step.sm_9.0a_gpu_after_optimizations.txt"
    file.write_bytes((root / "examples/pipeline-4.hlo").read_bytes())
    mesh = jax.make_mesh((4,), ("all stages",), (AxisType.Auto,))
    result = analyze(str(tmp_path), mesh=mesh, cluster="h200", arguments=["--max-step=1us"])
    assert (result.cluster, result.devices, len(result.failures)) == ("h200", 4, 1)
    assert "all_stages" in {group.axis for group in result.collective_groups}
    assert any("module_0001" in line for line in messages())


def test_trip_counts_and_kernel_times_count(open_loop):
    assert open_loop.step_us == pytest.approx(7 * 2000, rel=0.01)


def test_the_result_cannot_be_changed(open_loop):
    with pytest.raises(dataclasses.FrozenInstanceError):
        open_loop.lines[0].source = ""
    assert open_loop in {open_loop}


def test_a_notebook_gets_the_answer_with_names_as_plain_text(open_loop):
    shown = open_loop._repr_html_()
    assert all(html.escape(one.text) in shown for one in open_loop.answer)
    assert "&lt;script&gt;a&amp;b.py:3" in shown
    assert "<script" not in shown


def test_the_page_is_saved_whole_and_shown_apart_from_the_notebook(open_loop, tmp_path):
    open_loop.page.save(tmp_path / "page.html")
    frame = re.fullmatch(
        r'<iframe sandbox="allow-scripts" [^<>]*srcdoc="([^"<>]*)"></iframe>',
        open_loop.page._repr_html_(),
    )
    assert html.unescape(frame[1]) == (tmp_path / "page.html").read_text("utf-8")


@pytest.mark.parametrize(("stated", "share"), [("0.5", 0.5), ("90", 0.75)])
def test_the_pool_is_the_one_that_the_hook_finds(monkeypatch, stated, share):
    monkeypatch.setenv("XLA_PYTHON_CLIENT_MEM_FRACTION", stated)
    assert analyze(OPEN_LOOP).pool_bytes == pytest.approx(share * GPUS["h100"].memory_bytes)


def test_sources_are_the_lines_of_a_notebooks_cell(mesh, spec):
    names = {"jax": jax, "dovetail_jax": dovetail_jax, "mesh": mesh, "spec": spec}
    exec(compile(CELL, "<ipython-input-3-5f1c>", "exec"), names)
    result = names["result"]
    sources = {row.source for row in (*result.lines, *result.collectives)}
    assert sources == {"<ipython-input-3-5f1c>:3"}


def test_under_ipython_a_cell_goes_by_its_number(spec, monkeypatch):
    compiler = SimpleNamespace(format_code_name={"/tmp/kernel/81.py": ("Cell", "In[3]")}.get)
    ipython = SimpleNamespace(get_ipython=lambda: SimpleNamespace(compile=compiler))
    monkeypatch.setitem(sys.modules, "IPython", ipython)
    function = eval(compile("lambda x: x + x", "/tmp/kernel/81.py", "eval"))
    assert [line.source for line in analyze(function, spec).lines] == ["In[3]:1"]


def test_a_module_has_the_users_frames_and_only_those(mesh, spec):
    def outer(x):
        return square(x)

    limit = jax.config.jax_traceback_in_locations_limit
    jax.config.update("jax_traceback_in_locations_limit", 1)
    try:
        text = dovetail_jax.compile_for(outer, spec, mesh=mesh)
        assert jax.config.jax_traceback_in_locations_limit == 1
    finally:
        jax.config.update("jax_traceback_in_locations_limit", limit)
    assert re.search(r'^\d+ ".*outer"$', text, re.MULTILINE)
    assert not re.search(r'^\d+ ".*/(dovetail_jax|jax)/', text, re.MULTILINE)


def test_a_function_for_cpus_is_refused_at_each_stage():
    x = jnp.ones((4, 4))
    lowered = jax.jit(square).lower(x)
    for program in [(square, x), (lowered,), (lowered.compile(),)]:
        with pytest.raises(DovetailError, match=r"for cpu devices.*gpu_devices") as raised:
            analyze(*program)
        assert raised.value.code == "bad_input"


@pytest.mark.parametrize(
    ("given", "named", "message"),
    [
        ((jax.ShapeDtypeStruct((1,), "float32"),), {}, "not ShapeDtypeStruct"),
        (("dump", 1), {}, "takes no specs"),
        (("dump",), {"mesh": "data=8"}, "must be a jax.sharding.Mesh"),
        (("dump",), {"options": {"xla_gpu_autotune_level": 0}}, "takes no options"),
        ((square,), {"options": ["--no-contention"]}, "arguments="),
        (("dump",), {"arguments": "--no-contention"}, "must be a list"),
    ],
)
def test_a_wrong_argument_is_named(given, named, message):
    with pytest.raises(TypeError, match=message):
        analyze(*given, **named)


def test_what_the_command_refuses_comes_with_its_reason(tmp_path):
    with pytest.raises(DovetailError, match=r"absent.*no such file") as raised:
        analyze(tmp_path / "absent")
    assert raised.value.code == "bad_input"


def test_a_command_that_fails_is_not_taken_for_a_finding(tmp_path):
    command = tmp_path / "dovetail"
    command.write_text("#!/bin/sh\necho broken >&2\nexit 1\n")
    command.chmod(0o755)
    with pytest.raises(DovetailError, match=r"code 1 .*broken") as raised:
        analyze(OPEN_LOOP, command=command)
    assert raised.value.code == "internal"
