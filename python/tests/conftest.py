import json
import os
import subprocess
from pathlib import Path

import jax
import pytest

import dovetail_jax
from dovetail_jax import _job

ROOT = Path(__file__).resolve().parents[2]

# In the environment, so that the processes that tests start have them too.
os.environ["JAX_PLATFORMS"] = "cpu"
os.environ["DOVETAIL_COMMAND"] = str(ROOT / "dovetail")
jax.config.update("jax_platforms", "cpu")
jax.config.update("jax_num_cpu_devices", 4)


@pytest.fixture
def root():
    return ROOT


@pytest.fixture(autouse=True)
def _hook_off_afterwards():
    yield
    dovetail_jax.disable()
    # A process warns of a pool's share only once.
    _job._warn_of_share.cache_clear()


@pytest.fixture
def messages(caplog):
    """A function that gives the hook's log lines so far."""
    return lambda: [record.message for record in caplog.records if record.name == "dovetail_jax"]


@pytest.fixture
def dovetail():
    """A function that gives a command's JSON for a module's text."""

    def run(command, text, *options):
        words = [os.environ["DOVETAIL_COMMAND"], command, "-", "--json", *options]
        return json.loads(subprocess.run(words, input=text, capture_output=True, text=True).stdout)

    return run
