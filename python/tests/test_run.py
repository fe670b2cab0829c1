"""`python -m dovetail_jax run`, and `enable` at the top of a script."""

import subprocess
import sys

import pytest

SCRIPT = """
import atexit, os, pickle, sys
class State: pass
atexit.register(lambda: print(pickle.dumps(State())))
os.environ["JAX_ENABLE_X64"] = "1"
os.environ["XLA_FLAGS"] = "--xla_force_host_platform_device_count=2"
import jax, numpy
from beside import NAME
mesh = jax.sharding.Mesh(numpy.array(jax.devices()), ("x",))
total = jax.device_put(numpy.ones(4), jax.NamedSharding(mesh, jax.P("x"))).sum()
print(__name__, NAME, os.path.basename(sys.argv[0]), sys.argv[1:], total, total.dtype)
sys.exit(7)
"""


def python(*words, folder=None):
    return subprocess.run([sys.executable, *words], cwd=folder, capture_output=True, text=True)


@pytest.mark.parametrize("as_module", [False, True])
def test_a_script_runs_as_it_would_alone_but_under_the_hook(tmp_path, as_module):
    (tmp_path / "train.py").write_text(SCRIPT)
    (tmp_path / "beside.py").write_text("NAME = 'found'")
    program = ["-m", "train"] if as_module else [tmp_path / "train.py"]
    words = [*program, "--effort", "-m", "--", "-h"]
    folder = tmp_path if as_module else None
    alone = python(*words, folder=folder)
    hooked = python(
        "-m", "dovetail_jax", "run", "--cluster", "b200", "--no-rewrites", *words, folder=folder
    )
    assert "4.0 float64\nb'" in alone.stdout
    assert (hooked.stdout, hooked.returncode) == (alone.stdout, 7)
    assert "on b200" in hooked.stderr


@pytest.mark.parametrize(
    ("words", "cause"),
    [([], "needs a script"), (["absent.py"], "absent.py"), (["--cluster=x", __file__], "'x'")],
)
def test_a_wrong_command_line_is_explained(words, cause):
    done = python("-m", "dovetail_jax", "run", *words)
    assert done.returncode == 2
    assert cause in done.stderr
    assert "Traceback" not in done.stderr


def test_the_hook_has_nothing_traced_twice():
    done = python(
        "-c",
        "import jax, dovetail_jax; dovetail_jax.enable()\n"
        "jax.config.update('jax_num_cpu_devices', 2)\n"
        "whole = jax.NamedSharding(jax.make_mesh([2], 'x'), jax.P())\n"
        "x = jax.device_put(jax.numpy.ones(2), whole)\n"
        "f = jax.jit(lambda x: print('traced') or x + 1)\n"
        "f(x), f(x), f(x + 1)",
    )
    assert done.stdout == "traced\n"


def test_enable_starts_no_back_end():
    done = python(
        "-c",
        "import jax, dovetail_jax; dovetail_jax.enable()\n"
        "print(jax._src.xla_bridge.backends_are_initialized())",
    )
    assert done.stdout == "False\n"
