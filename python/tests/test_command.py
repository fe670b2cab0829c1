import os
import shutil
import subprocess
import sys

import pytest

import _dovetail_launcher
from dovetail_jax import DovetailError
from dovetail_jax._command import find_command


def install(folder):
    """A stand-in for the command, which prints its arguments."""
    folder.mkdir(parents=True, exist_ok=True)
    command = folder / "dovetail"
    command.write_text('#!/bin/sh\nprintf "%s\\n" "$@"\n')
    command.chmod(0o755)
    return command


def start(site, *arguments):
    """Runs the entry point from a copy in `site`, where importing the package would fail."""
    (site / "dovetail_jax").mkdir(exist_ok=True)
    (site / "dovetail_jax/__init__.py").write_text("raise ImportError")
    shutil.copy(_dovetail_launcher.__file__, site)
    return subprocess.run(
        [sys.executable, "-c", "import _dovetail_launcher as it; it.main()", *arguments],
        cwd=site,
        env=os.environ | {"PYTHONPATH": str(site)},
        capture_output=True,
        text=True,
        check=False,
    )


def test_the_order_is_argument_variable_bundle_checkout_path(tmp_path, monkeypatch):
    given, named, bundled, checkout, on_path = (
        install(tmp_path / name)
        for name in ("given", "na med", "clone/site/dovetail_jax/_bundle", "clone", "on path")
    )
    (tmp_path / "clone/dovetail-core").mkdir()
    monkeypatch.setattr(_dovetail_launcher, "__file__", str(tmp_path / "clone/site/launcher.py"))
    monkeypatch.setenv("DOVETAIL_COMMAND", str(named.parent))
    monkeypatch.setenv("PATH", str(on_path.parent))
    assert find_command(given).executable == given
    assert find_command(None).executable == named
    monkeypatch.delenv("DOVETAIL_COMMAND")
    for expected in (bundled, checkout, on_path):
        assert find_command(None).executable == expected
        expected.unlink()
    with pytest.raises(DovetailError, match="Install the package again"):
        find_command(None)


def test_the_entry_point_becomes_the_bundled_command_without_importing_the_package(tmp_path):
    install(tmp_path / "dovetail_jax/_bundle")
    assert start(tmp_path, "a b", "$HOME; *").stdout == "a b\n$HOME; *\n"


def test_the_entry_point_says_when_it_has_no_command(tmp_path):
    done = start(tmp_path)
    assert done.returncode == 2
    assert "install it again" in done.stderr


def test_the_entry_point_says_when_the_command_cannot_be_run(tmp_path):
    install(tmp_path / "dovetail_jax/_bundle").chmod(0o644)
    done = start(tmp_path)
    assert done.returncode == 2
    assert "cannot run" in done.stderr


def test_a_wrong_name_is_not_passed_over(tmp_path):
    with pytest.raises(DovetailError, match=r"command=.*absent names neither"):
        find_command(tmp_path / "absent")
