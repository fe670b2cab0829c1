"""The search for flags, against made-up predictions, and the flags against the real XLA."""

import dataclasses
import os
import random
import subprocess
import sys

import pytest

from dovetail_jax import _options
from dovetail_jax._search import flags, typed, xla_flags
from dovetail_jax._search.descent import Descent, Result
from dovetail_jax._search.judge import Figures, Traffic
from dovetail_jax._search.labels import Labels

GIB = 2**30
GATHERS = "xla_gpu_all_gather_combine_threshold_bytes"
SCATTERS = "xla_gpu_reduce_scatter_combine_threshold_bytes"
DOUBLED = "xla_gpu_enable_while_loop_double_buffering"
DOMAINS = "xla_gpu_collective_domain_assignment"
OVERLAP = "xla_gpu_experimental_parallel_collective_overlap_limit"
MUCH = Traffic(total_us=300, bytes=20 * GIB, group_size=64)
JOB = Figures(
    step_us=1000,
    light_step_us=1000,
    kernels_alone_us=500,
    peak_bytes=GIB,
    flop_utilization=0.5,
    bottleneck="",
    bottleneck_work="",
    bottleneck_us=0,
    traffic=dict.fromkeys(["all-gather", "reduce-scatter", "all-reduce"], MUCH),
    loops_communicate=True,
    within_domains=True,
    across_domains=True,
    doubts=(),
)


def taking(step_us, status="ok", job=JOB, **changes):
    figures = dataclasses.replace(job, step_us=step_us, light_step_us=step_us, **changes)
    return Result(status, figures)


def search(predict, budget=12, **space):
    """Each set of flags that was tried, with its result."""
    usual = flags.Space(_options.names(), (), (), False, 80 * GIB, 60 * GIB)
    rounds = Descent(dataclasses.replace(usual, **space), budget).rounds()
    tried, results = [], None
    while True:
        try:
            proposals = rounds.send(results).proposals
        except StopIteration:
            return tried
        results = [predict(one.flags) for one in proposals]
        tried += [(one.flags, result) for one, result in zip(proposals, results, strict=True)]


def winner(tried):
    usable = [(found, result) for found, result in tried if result.status == "ok"]
    return min(usable, key=lambda pair: pair[1].figures.step_us)[0]


@pytest.mark.parametrize("seed", range(200))
def test_whatever_comes_back_it_keeps_its_budget_and_repeats_nothing(seed):
    chance = random.Random(seed)
    budget = chance.randint(1, 30)

    def predict(_):
        status = chance.choices(["ok", "too_large", "may_hang", "failed"], [5, 2, 1, 1])[0]
        peak = chance.randint(1, 70) * GIB
        return (
            Result(status)
            if status == "failed"
            else taking(chance.uniform(600, 1000), status, peak_bytes=peak)
        )

    tried = [one for one, _ in search(predict, budget, is_reordered=chance.random() < 0.3)]
    assert tried[0] == {}
    assert len({frozenset(one.items()) for one in tried}) == len(tried) <= budget


@pytest.mark.parametrize("mib", [0, 32, 256, 2048, 16384])
def test_it_walks_to_the_best_bucket(mib):
    def predict(given):
        size = given.get(GATHERS, 30 * 2**20) // 2**20
        return taking(700 + 10 * abs(size.bit_length() - mib.bit_length()) + 200 * (not given))

    found = winner(search(predict))
    assert (found[GATHERS], found[SCATTERS]) == (mib * 2**20, mib * 2**20 // 64)


def test_a_stream_that_may_hang_is_dropped_and_the_rest_is_kept():
    def predict(given):
        return taking(600, "may_hang") if DOMAINS in given else taking(800 if given else 1000)

    tried = search(predict)
    assert tried[2][0] == {name: one for name, one in tried[1][0].items() if name != DOMAINS}
    assert winner(tried)[DOUBLED]


def test_where_only_lean_flags_fit_it_goes_on_from_those():
    def predict(given):
        if given.get(GATHERS, GIB) > 2**25 or given.get(DOUBLED):
            return taking(600, "too_large", peak_bytes=61 * GIB)
        return taking(800 if given[GATHERS] else 900, peak_bytes=59 * GIB)

    assert winner(search(predict))[GATHERS] == 2**25


def test_near_the_limit_pipelining_is_the_first_thing_to_go():
    tried = search(lambda given: taking(900 if given.get(DOUBLED) else 800, peak_bytes=59 * GIB))
    assert [given.get(DOUBLED) for given, _ in tried[:3]] == [None, True, False]


def test_it_gives_up_early_on_what_flags_cannot_mend():
    assert len(search(lambda _: taking(800, "too_large", peak_bytes=90 * GIB))) == 1
    assert len(search(lambda _: taking(800, "too_large", peak_bytes=70 * GIB))) == 4
    assert len(search(lambda _: Result("failed"))) == 2
    assert len(search(lambda _: taking(800, "may_hang"))) == 3


def test_flags_that_cannot_matter_are_not_tried():
    assert len(search(lambda _: taking(800, traffic={}))) == 1
    little = {"all-reduce": Traffic(300, 2**20, 8)}
    plain = dataclasses.replace(JOB, traffic=little, loops_communicate=False, across_domains=False)
    names = {name for given, _ in search(lambda _: taking(800, job=plain)) for name in given}
    assert OVERLAP in names
    assert not any(word in name for name in names for word in ("combine", "pipeline", "domain"))


def test_the_users_options_stay_and_their_environment_is_overridden():
    tried = search(lambda _: taking(800), 30, pinned=[DOUBLED], inherited=[OVERLAP])
    assert not any(DOUBLED in given for given, _ in tried)
    assert {given[OVERLAP] for given, _ in tried[1:]} == {1, 4, 32}


def test_an_older_xla_gets_its_own_names_and_no_others():
    older = {"xla_gpu_enable_pipelined_all_gather", GATHERS}
    tried = search(lambda _: taking(800), known=older)
    assert tried[1][0] == {"xla_gpu_enable_pipelined_all_gather": True, GATHERS: 2 * GIB}
    assert all(given.keys() <= older for given, _ in tried)


def test_xla_takes_every_flag_from_its_variable():
    tried = search(lambda _: taking(800), 100)
    every = {name: value for given, _ in tried for name, value in given.items()}
    assert len(every) == 11
    code = "import jax; jax.jit(abs)(1)"
    environment = os.environ | {"XLA_FLAGS": xla_flags.line(every)}
    subprocess.run([sys.executable, "-c", code], env=environment, check=True)


def test_an_option_that_is_no_flag_is_found():
    options = {
        "optimization_level": "O1",
        "xla_gpu_pipeline_all_gather": "COLLECTIVE_PIPELINING_MODE_ON",
    }
    assert xla_flags.refused(options) == {"optimization_level"}


def test_what_xla_reads_from_files_is_found(monkeypatch, tmp_path):
    (tmp_path / "costs.pbtxt").write_text("costs")
    monkeypatch.setenv("XLA_FLAGS", f"--xla_gpu_pgle_profile_file_or_directory_path={tmp_path}")
    written = {"xla_gpu_kernel_cache_file": tmp_path / "costs.pbtxt"}
    assert list(xla_flags.files_read(written)) == [b"costs"]


def test_the_line_keeps_the_users_flags(monkeypatch, tmp_path):
    (file := tmp_path / "flags").write_text("--xla_a --xla_b='x y'\n--xla_b=z --xla_c=1\n")
    for value in file.read_text(), str(file):
        monkeypatch.setenv("XLA_FLAGS", value)
        line = xla_flags.line({"xla_c": False})
        assert line == "--xla_a=true --xla_b='x y' --xla_b=z --xla_c=false"


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("1,2, 4", [1, 2, 4]),
        ("[1, 2]", [1, 2]),
        ("70b,8x7b", ["70b", "8x7b"]),
        ("true,False,None", [True, False, None]),
        ("(2,4),(4,2)", [(2, 4), (4, 2)]),
        ("(2,4),full", [(2, 4), "full"]),
        ("[1,2],[3,4]", [[1, 2], [3, 4]]),
        ("[full, dots]", ["full", "dots"]),
        ("{[]}", ["{[]}"]),
        ("'8',full", ["8", "full"]),
    ],
)
def test_the_shell_reads_values_as_people_type_them(text, values):
    assert typed.values(text) == values


def test_values_that_read_alike_are_told_apart():
    combinations = [{"remat": lambda: 0, "model": "8b"}, {"remat": lambda: 1, "model": "8b"}]
    assert Labels(combinations).varied(combinations[1]) == "remat=<lambda>#2"
