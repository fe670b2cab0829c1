"""One long-lived `dovetail serve`, which spares each module the start of a Java process."""

import json
import os
import subprocess
import tempfile
import threading
import weakref
from collections.abc import Mapping, Sequence
from typing import IO, Any, cast

from dovetail_jax import _job
from dovetail_jax._command import Command
from dovetail_jax._errors import DovetailError

Reply = dict[str, Any]


class Server:
    """Answers under fixed arguments, which it tries out at once. A lost process is replaced."""

    def __init__(
        self, command: Command, arguments: Sequence[str], mode: Sequence[str] = ()
    ) -> None:
        self.command = command
        self.arguments = tuple(arguments)
        self._mode = mode
        self._lock = threading.Lock()
        self._process = _Process(command, mode)
        self.opening = self._configure()
        # All that decides the result for a module and a job, spelled the same on any host.
        self.settings = str(self.opening["settings"])

    def close(self) -> None:
        self._process.stop()

    def ask(self, request: Mapping[str, Any]) -> Reply:
        with self._lock:
            if not self._process.is_usable():
                self._restart()
            return self._process.exchange(request)

    def _configure(self) -> Reply:
        try:
            return self._process.exchange({"arguments": self.arguments})
        except DovetailError:
            self._process.stop()
            raise

    def _restart(self) -> None:
        self._process = _Process(self.command, self._mode)
        if (settings := self._configure()["settings"]) != self.settings:
            self._process.stop()
            raise DovetailError(
                f"Dovetail or its files changed since enable(): '{self.settings}' is now"
                f" '{settings}'. Call enable() again",
                "bad_input",
            )


class _Process:
    def __init__(self, command: Command, mode: Sequence[str]) -> None:
        self._owner = os.getpid()
        # A file, since nobody reads a pipe while Java runs, and a full one would block it.
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115
        try:
            self._java = subprocess.Popen(
                [command.executable, "serve", *mode],
                env=_job.environment(),
                cwd=command.working_folder,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._errors,
                # A Ctrl-C that the script survives should not end it. The end of its input does.
                start_new_session=True,
            )
        except OSError as error:
            self._errors.close()
            raise DovetailError(f"cannot run {command.executable}: {error}") from error
        self.stop = weakref.finalize(self, _stop, self._java, self._errors, self._owner)

    def is_usable(self) -> bool:
        return self._owner == os.getpid() and self._java.poll() is None

    def exchange(self, request: Mapping[str, Any]) -> Reply:
        requests, replies = cast("tuple[IO[bytes], ...]", (self._java.stdin, self._java.stdout))
        try:
            requests.write(json.dumps(request).encode() + b"\n")
            requests.flush()
            reply: Reply = json.loads(replies.readline())
        except (OSError, ValueError):
            raise self._ended() from None
        except BaseException:
            # The reply is still to come, and would be taken for the next one.
            self.stop()
            raise
        if "error" in reply:
            raise DovetailError(reply["error"]["message"], reply["error"]["code"])
        return reply

    def _ended(self) -> DovetailError:
        try:
            status = f"ended with code {self._java.wait(timeout=5)}"
        except subprocess.TimeoutExpired:
            status = "gave an answer that is not JSON"
        self._errors.seek(0)
        said = self._errors.read().decode(errors="replace").strip()
        self.stop()
        return DovetailError(f"dovetail serve {status}: {said}".removesuffix(": "), "internal")


def _stop(java: "subprocess.Popen[bytes]", errors: IO[bytes], owner: int) -> None:
    if owner != os.getpid():  # A forked child leaves its parent's process alone.
        return
    java.kill()
    java.communicate()
    errors.close()
