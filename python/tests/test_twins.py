"""Runs one of the twins, or with DOVETAIL_TWINS=all every one."""

import os
import subprocess
import sys

import pytest

import twins

SAMPLE = ["405b-fsdp64-tp8"]


@pytest.mark.parametrize("job", twins.JOBS if os.environ.get("DOVETAIL_TWINS") == "all" else SAMPLE)
def test_forced_rewrites_keep_the_numbers(job):
    done = subprocess.run([sys.executable, twins.__file__, job], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert f"{job} is right" in done.stdout
