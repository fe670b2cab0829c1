"""Fills the wheel: the Python sources, and the command with a Java runtime of its own."""

import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class BundleHook(BuildHookInterface):  # type: ignore[type-arg]
    def dependencies(self) -> list[str]:
        """pip's build environment has no pip, so it must come with the means to fetch a JDK."""
        if self._run("find-jdk", "--no-fetch"):
            return []
        return (self._top / "scripts/fetch-requirements.txt").read_text().split()

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._scratch = tempfile.TemporaryDirectory(prefix="dovetail-wheel-")
        scratch = Path(self._scratch.name)
        sources = self._top / "python/src"
        if version == "editable":
            (scratch / "link").write_text(f"{sources}\n", encoding="utf-8")
            build_data["force_include_editable"][str(scratch / "link")] = "dovetail_jax.pth"
            return

        bundle = scratch / "bundle"
        if not self._run("bundle", str(bundle)):
            raise SystemExit("dovetail: cannot build the command; the lines above say why")
        build_data["force_include"] |= {
            str(sources / "_dovetail_launcher.py"): "_dovetail_launcher.py",
            str(sources / "dovetail_jax"): "dovetail_jax",
            str(bundle): "dovetail_jax/_bundle",
        }
        build_data["pure_python"] = False
        platform = sysconfig.get_platform().replace("-", "_").replace(".", "_")
        build_data["tag"] = f"py3-none-{platform}"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()

    @property
    def _top(self) -> Path:
        """The checkout or the unpacked archive."""
        for folder in (Path(self.root), Path(self.root).parent):
            if (folder / "scripts/bundle").is_file():
                return folder
        raise SystemExit(f"dovetail: {self.root} builds only inside Dovetail's checkout or archive")

    def _run(self, script: str, *arguments: str) -> bool:
        # The scripts need the system's tools even if PATH holds only a virtual environment.
        path = os.pathsep.join([*os.get_exec_path(), os.defpath])
        bash = shutil.which("bash", path=path)
        if bash is None:
            raise SystemExit("dovetail: building needs Bash")
        done = subprocess.run(
            [bash, self._top / "scripts" / script, *arguments],
            env=os.environ | {"PATH": path, "DOVETAIL_FETCH_PYTHON": sys.executable},
            stdin=subprocess.DEVNULL,
            check=False,
        )
        return done.returncode == 0
