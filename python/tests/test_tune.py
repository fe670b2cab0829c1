"""`tune` and `scale` with the real XLA. test_descent.py has the search's own rules."""

import json
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from html.parser import HTMLParser
from pathlib import Path

import jax
import pytest
from distributed import Client, LocalCluster

import dovetail_jax
import tunable
from dovetail_jax import DovetailError
from dovetail_jax._search.orders import Trace


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("search")


@pytest.fixture(scope="module")
def best(folder):
    return tunable.search(folder)


@pytest.fixture
def cache(folder):
    """Shared, so that no test compiles what another has."""
    return folder / "cache"


def compilations(folder):
    return (folder / "compiled").read_text().splitlines()


def test_the_winner_is_faster_and_is_what_analyze_predicts(best, folder):
    assert len(best.trials) == best.compiles == len(compilations(folder)) == 4
    (own,) = [trial for trial in best.trials if not trial.options]
    assert best.step_us < 0.95 * own.step_us
    step, specs, mesh = tunable.build(dovetail_jax.gpu_devices(16))
    analysis = dovetail_jax.analyze(step, *specs, mesh=mesh, options=best.options)
    winner = best.trials[0]
    assert (analysis.step_us, analysis.peak_bytes) == (winner.step_us, winner.peak_bytes)
    assert analysis.flop_utilization == winner.flop_utilization
    assert winner.throughput == pytest.approx(16 * 2048 / winner.step_us * 1e6)


def test_the_line_for_the_shell_gives_the_winners_module(best, cache, monkeypatch, tmp_path):
    monkeypatch.setenv("XLA_FLAGS", f"{best.xla_flags} --xla_dump_to={tmp_path}")
    again = dovetail_jax.tune(tunable.build, 16, compiles=1, cache=cache)
    assert (again.step_us, again.options, again.compiles) == (best.step_us, {}, 1)
    assert again.xla_flags == os.environ["XLA_FLAGS"]
    assert not list(tmp_path.iterdir())


def test_a_repeat_compiles_nothing_even_past_a_damaged_prediction(best, folder, messages):
    module = best.trials[0].module
    (figures,) = module.parent.glob(module.name.replace("hlo.gz", "*.json"))
    figures.write_text(figures.read_text()[:40])
    again = tunable.search(folder)
    assert (again, again.text, again.compiles) == (best, best.text, 0)
    assert len(compilations(folder)) == 4
    assert sum("from the cache" in line for line in messages()) == 4


def test_another_network_is_predicted_from_the_same_modules(best, cache):
    slow = ["--network-bandwidth=5GB/s"]
    other = dovetail_jax.tune(tunable.build, 16, compiles=1, cache=cache, arguments=slow)
    assert other.compiles == 0
    assert other.step_us > 2 * max(trial.step_us for trial in best.trials)
    assert other.trials[0].bottleneck == "network bandwidth"


def test_a_setting_of_jax_reaches_the_trials_and_their_key(best, cache):
    def build(devices):
        assert jax.config.jax_default_matmul_precision == "highest"
        return tunable.build(devices)

    with jax.default_matmul_precision("highest"):
        assert dovetail_jax.tune(build, 16, compiles=1, cache=cache).compiles == 1


def test_the_users_options_come_back_as_jax_takes_them(cache):
    def build(devices):
        os.environ["XLA_FLAGS"] = "--xla_no_such_flag"
        return tunable.build(devices)

    options = {"xla_gpu_pipeline_all_gather": "on", "xla_gpu_enable_triton_gemm": "false"}
    tuned = dovetail_jax.tune(build, 16, options=options, compiles=1, cache=cache)
    assert list(tuned.options.values()) == ["COLLECTIVE_PIPELINING_MODE_ON", False]
    assert tuned.xla_flags == "--xla_gpu_pipeline_all_gather=on --xla_gpu_enable_triton_gemm=false"
    assert any("changes XLA_FLAGS" in note for note in tuned.notes)


def test_a_shutdown_of_the_executor_ends_the_search(cache):
    class Closing(ThreadPoolExecutor):
        def submit(self, *arguments):
            future = super().submit(*arguments)
            if isinstance(arguments[-1], Trace):
                self.shutdown(wait=False, cancel_futures=True)
            return future

    with Closing(1) as executor:
        for _ in range(2):
            with pytest.raises(DovetailError, match="takes no more work"):
                dovetail_jax.tune(tunable.build, 16, executor=executor, cache=cache)


def kill_midway(*arguments):
    words = [sys.executable, tunable.__file__, *arguments]
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as script:
        assert any("trial 2:" in line for line in script.stderr)
        script.kill()


def test_a_killed_search_resumes(best, folder, tmp_path):
    kill_midway(tmp_path)
    resumed = tunable.search(tmp_path)
    assert (resumed, resumed.text, resumed.compiles) == (best, best.text, 2)
    assert sorted(compilations(tmp_path)) == sorted(compilations(folder))


def test_a_killed_search_resumes_on_a_dask_cluster(best, folder, tmp_path):
    two = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with LocalCluster(**two, host="127.0.0.1") as cluster, Client(cluster) as client:
        kill_midway(tmp_path, cluster.scheduler_address)
        resumed = tunable.search(tmp_path, executor=client.get_executor())
    assert (resumed, resumed.text) == (best, best.text)
    assert sorted(compilations(tmp_path)) == sorted(compilations(folder))


def test_a_crash_costs_one_trial_and_is_remembered(tmp_path):
    build = tunable.watched(str(tmp_path / "log"), lambda given: "scheduler" not in str(given))
    first, again = (dovetail_jax.tune(build, 16, compiles=2, cache=tmp_path) for _ in range(2))
    assert [trial.status for trial in first.trials] == ["ok", "failed"]
    assert first.trials[1].reason == "its process crashed with SIGABRT: Check failed: x"
    assert (again, again.compiles) == (first, 0)


def test_choices_are_compared_for_the_same_work_and_ruled_out_with_a_reason(best, cache):
    def build(devices, rows):
        if rows < 0:
            raise ValueError("<script>\x1b rows")
        if not rows:
            os.kill(os.getpid(), signal.SIGKILL)
        return tunable.build(devices, rows)

    choices = {"rows": [256, 2048, -1, 0, 2**23]}
    tuned = dovetail_jax.tune(build, 16, choices=choices, compiles=1, cache=cache)
    large, small, huge, bad, killed = tuned.trials
    assert "SIGKILL" in killed.reason
    assert tuned.notes[0].startswith("1 trial might yet win")
    assert tuned.choices == {"rows": 2048}
    assert small.step_us < large.step_us
    assert (huge.status, huge.module, tuned.compiles) == ("too_large", None, 1)
    assert huge.reason == "its arguments alone need 64.02 GiB of 59.33 GiB"
    assert bad.reason.startswith(f"build raised ValueError at {__file__}:")
    assert "\x1b" not in tuned.text
    tags = []
    page = HTMLParser()
    page.handle_starttag = lambda tag, attributes: tags.append(tag)
    page.feed(tuned.page.html)
    assert "script" not in tags
    assert (tags.count("circle"), tags.count("tr")) == (3, 7)


def test_trials_go_through_the_hook_while_it_is_on(best, cache, monkeypatch):
    dovetail_jax.enable(effort="quick")
    tuned = dovetail_jax.tune(tunable.build, 16, compiles=1, cache=cache)
    assert tuned.step_us < 0.95 * max(trial.step_us for trial in best.trials)
    step, specs, mesh = tunable.build(dovetail_jax.gpu_devices(16))
    assert tuned.step_us == dovetail_jax.analyze(step, *specs, mesh=mesh).step_us
    assert "dovetail_jax.enable(options=['--effort=quick'])" in tuned.text
    # The hook's module fills what room it has, so it does not serve a smaller pool.
    monkeypatch.setenv("XLA_PYTHON_CLIENT_MEM_FRACTION", "0.0012")
    tight = dovetail_jax.tune(tunable.build, 16, compiles=1, cache=cache)
    assert tight.trials[0].peak_bytes <= tight.limit_bytes < tuned.trials[0].peak_bytes


def test_a_search_in_which_nothing_fits_says_so(best, cache):
    with pytest.raises(DovetailError, match=r"^nothing fits on 16 x h100\.") as raised:
        dovetail_jax.tune(tunable.build, 16, compiles=1, memory_limit="40MiB", cache=cache)
    assert raised.value.code == "no_trial_wins"
    assert [trial.status for trial in raised.value.trials] == ["too_large"]
    assert "MiB of 40.00 MiB" in str(raised.value)


def test_a_trial_that_may_hang_loses_to_a_slower_one(cache):
    def build(devices, alone):
        _, (_, batch), mesh = tunable.build(devices)

        def total(x):
            return jax.lax.psum(x, "data")

        def step(batch):
            if alone:  # Each device decides by its own data whether to join the sum.
                return jax.lax.cond(batch[0, 0] > 0, total, jax.numpy.negative, batch[:8])
            return total(batch)

        rows = {"in_specs": jax.P("data"), "out_specs": jax.P("data"), "check_vma": False}
        return jax.jit(jax.shard_map(step, mesh=mesh, **rows)), (batch,), mesh

    tuned = dovetail_jax.tune(build, 8, choices={"alone": [True, False]}, compiles=1, cache=cache)
    safe, unsafe = tuned.trials
    assert (tuned.choices, unsafe.status) == ({"alone": False}, "may_hang")
    assert unsafe.step_us < safe.step_us


@pytest.mark.parametrize(
    ("build", "settings", "message"),
    [
        (lambda devices: 1 / 0, {}, r"^build raised ZeroDivisionError at .*test_tune.py:\d+: div"),
        (lambda devices: tunable.build(devices)[0], {}, "must return the step, a tuple"),
        (lambda devices: tunable.build(jax.devices()), {}, "the devices that it is given"),
        (tunable.build, {"options": {"xla_gpu_no_such": 1}}, "no option xla_gpu_no_such"),
        (tunable.build, {"choices": {"rows": [threading.Lock()]}}, "sent to other processes"),
        (tunable.build, {"cluster": "h1000"}, "h1000"),
        (tunable.build, {"cache": "/dev/null/trials"}, "cannot write /dev/null/trials"),
    ],
)
def test_what_spoils_every_trial_is_an_error(build, settings, message, cache):
    with pytest.raises(DovetailError, match=message) as raised:
        dovetail_jax.tune(build, 16, **{"cache": cache} | settings)
    assert raised.value.code == "bad_input"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"choices": {"rows": []}}, "the choice 'rows' is empty"),
        ({"choices": {"remat": "full"}}, r"'remat' needs a list of values, such as \['full'\]"),
        ({"choices": {"a": range(10**12)}}, "over 1,000 programs"),
        ({"rows": [1, 2]}, "no argument rows=. One for build goes in choices"),
        ({"devices": 0}, "devices must be from 1 to"),
        ({"devices": [8]}, "devices must be a whole number"),
        ({"executor": "dask"}, "get_executor"),
        ({"executor": ThreadPoolExecutor(), "workers": 2}, "does not go with an executor"),
    ],
)
def test_a_wrong_argument_is_refused_at_once(settings, message, tmp_path):
    with pytest.raises((TypeError, ValueError), match=message):
        dovetail_jax.tune(tunable.build, **{"devices": 8, "cache": tmp_path} | settings)
    assert not list(tmp_path.iterdir())


def test_scale_compiles_for_each_gpu_and_relates_the_sizes(best, cache, tmp_path):
    tiny = tmp_path / "tiny.json"
    tiny.write_text(json.dumps({"format_version": 1, "base": "b200", "memory_bytes": 2**26}))
    scaling = dovetail_jax.scale(tunable.build, [16, 8], ["h100", tiny], total=1e9, cache=cache)
    eight, sixteen, *too_small = scaling.sizes
    assert [(size.cluster, size.devices, size.fits) for size in scaling.sizes] == [
        ("h100", 8, True),
        ("h100", 16, True),
        ("tiny", 8, False),
        ("tiny", 16, False),
    ]
    assert sixteen.step_us == max(trial.step_us for trial in best.trials if not trial.options)
    assert (eight.efficiency, sixteen.efficiency) == (
        1,
        pytest.approx(eight.step_us / sixteen.step_us),
    )
    assert sixteen.gpu_hours == pytest.approx(1e9 / (16 * 2048) * sixteen.step_us * 16 / 3.6e9)
    assert sixteen.binds.startswith("network bandwidth")
    assert sixteen.binds.endswith("all-gather along data")
    assert all(size.gpu_hours is None and "does not fit" in size.binds for size in too_small)
    assert dovetail_jax.analyze(too_small[1].trials[0].module).cluster == "b200"


def shell(*words):
    program = [sys.executable, "-m", "dovetail_jax", *map(str, words)]
    return subprocess.run(program, capture_output=True, text=True)


def test_the_shell_counts_what_the_file_sets(best, cache, tmp_path):
    (job := tmp_path / "job.py").write_text(
        "from __future__ import annotations\n"
        f"import dataclasses, os, sys; sys.path.append({str(Path(tunable.__file__).parent)!r})\n"
        f"os.environ['XLA_FLAGS'] = {best.xla_flags!r}; print('noise')\n"
        "def build(devices):\n"
        "    import tunable\n"
        "    @dataclasses.dataclass\n"
        "    class Job: rows: int = 2048\n"
        "    return tunable.build(devices, Job().rows)\n"
    )
    ended = shell("scale", job, "--devices=16", f"--cache={cache}", "--json")
    assert json.loads(ended.stdout)["sizes"][0]["step_us"] == best.step_us
    assert "sets XLA_FLAGS" in ended.stderr


def test_the_shell_prints_json_and_writes_a_page(best, cache, tmp_path):
    page = tmp_path / "page.html"
    words = ["--devices=16", "--choice=rows=2048", "--compiles=4", "--json", f"--html={page}"]
    printed = json.loads(shell("tune", tunable.__file__, f"--cache={cache}", *words).stdout)
    assert (printed["xla_flags"], printed["compiles"]) == (best.xla_flags, 0)
    assert printed["choices"] == {"rows": 2048}
    assert best.xla_flags in page.read_text()


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (["--choice=rows="], 2, "the choice 'rows' is empty"),
        ([f"--html={tunable.__file__}"], 2, "ends in .html"),
        (["--function=absent"], 2, "tunable.py defines no function absent"),
        (["--memory-limit=1MiB"], 1, "nothing fits"),
    ],
)
def test_the_shell_says_what_is_wrong(words, status, message, cache):
    ended = shell("tune", tunable.__file__, "--devices=16", f"--cache={cache}", *words)
    assert (ended.returncode, ended.stdout) == (status, "")
    assert message in ended.stderr
    assert "Traceback" not in ended.stderr
