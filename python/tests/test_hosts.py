"""Jobs of two processes, which meet on the loopback interface."""

import json
import os
import re
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import training
from dovetail_jax import _hosts

TIGHT = {"memory_limit": training.TIGHT_LIMIT_BYTES}
DIFFER = "could reach different orders"


@pytest.fixture
def run_job(tmp_path):
    def run_all(*moves):
        with socket.create_server(("127.0.0.1", 0)) as free:
            coordinator = f"127.0.0.1:{free.getsockname()[1]}"
        script = Path(__file__).with_name("one_host.py")
        environment = {k: v for k, v in os.environ.items() if "proxy" not in k.lower()}

        def run(index):
            words = [script, coordinator, str(index), tmp_path / "cache", json.dumps(moves[index])]
            return subprocess.run(
                [sys.executable, *words],
                env=environment,
                capture_output=True,
                text=True,
                timeout=90,
            )

        with ThreadPoolExecutor() as pool:
            return list(pool.map(run, range(len(moves))))

    return run_all


def trained(job):
    """Each process's digests of its module and of its share of the weights."""
    assert [host.returncode for host in job] == [0, 0], [host.stderr for host in job]
    return [re.search(r"trained (\w+) (\w+)", host.stdout).groups() for host in job]


def test_processes_reach_one_module_with_the_same_numbers_also_from_the_cache(run_job):
    plain = trained(run_job(["join", "train"], ["join", "train"]))
    moves = [TIGHT, "join", "train"], ["join", {"effort": "quick"}, TIGHT, "train"]
    first = run_job(*moves)
    ordered = trained(first)
    assert ordered[0][0] == ordered[1][0] != plain[0][0]
    assert [numbers for _, numbers in ordered] == [numbers for _, numbers in plain]
    assert len(set(re.findall(r"; order (\w+)", first[0].stderr + first[1].stderr))) == 1

    second = run_job(*moves)
    assert trained(second) == ordered
    assert "predicted step" not in second[0].stderr + second[1].stderr


@pytest.mark.parametrize(
    "other",
    [
        [{}, "join", "train"],
        [TIGHT, "join", {}, "train"],
        [TIGHT | {"rewrites": False}, "join", "train"],
    ],
    ids=["first", "second", "rewrites"],
)
def test_both_raise_if_a_call_of_enable_differs(run_job, other):
    for host in run_job([TIGHT, "join", "train"], other):
        assert host.returncode == 1
        assert DIFFER in host.stderr


def test_a_process_that_changes_its_settings_midway_raises_and_ends_the_job(run_job):
    staying, changing = run_job(
        ["join", TIGHT, "train", "train"], ["join", "impatient", TIGHT, "train", {}, "train"]
    )
    assert DIFFER in changing.stderr
    assert staying.returncode != 0
    assert changing.returncode != 0


def test_no_process_falls_back(run_job):
    moves = ["join", {"memory_limit": 1, "fallback": True}, "train"]
    for host in run_job(moves, moves):
        assert "No order fits" in host.stderr
        assert host.returncode == 1


def test_what_is_compared_is_the_communication_and_not_the_kernels():
    lines = [
        "  %a = ((f32[8]), f32[16]) all-gather-start(%x), replica_groups={{0,1}}",
        "  %b = ((f32[8]), f32[16]) all-gather-start(%y), replica_groups={{0,1}}",
        "  %kernel = f32[8] fusion(%x), kind=kLoop",
        "  %branch = f32[8] conditional(%i, %x), branch_computations={%talks}",
    ]

    def digest(*order):
        return _hosts._communication("\n".join(lines[i] for i in order))

    assert digest(0, 1, 2) == digest(2, 0, 1) != digest(1, 0, 2)
    assert digest(0, 3) != digest(3, 0)


@pytest.mark.parametrize(
    "line",
    [
        '  %a = f32[8] all-gather-start(%x), backend_config={"c":{"communication_domain":"?"}}',
        '  %w = (s32[]) while(%x), body=%b, backend_config={"known_trip_count":{"n":"?"}}',
    ],
)
def test_streams_and_trip_counts_are_compared(line):
    assert _hosts._communication(line.replace("?", "1")) != _hosts._communication(
        line.replace("?", "2")
    )
