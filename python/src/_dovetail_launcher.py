"""The `dovetail` entry point. It is outside `dovetail_jax`, so that it starts without that."""

import os
import sys


def own_command() -> str | None:
    """Returns the launcher that is bundled in the package, else that of the enclosing checkout."""
    folder = os.path.dirname(os.path.abspath(__file__))
    bundled = os.path.join(folder, "dovetail_jax", "_bundle", "dovetail")
    if os.path.isfile(bundled):
        return bundled
    while folder != (parent := os.path.dirname(folder)):
        folder = parent
        launcher = os.path.join(folder, "dovetail")
        if os.path.isfile(launcher) and os.path.isdir(os.path.join(folder, "dovetail-core")):
            return launcher
    return None


def main() -> None:
    command = own_command()
    if command is None:
        message = "this copy of dovetail-jax lacks the command; install it again with pip"
    else:
        try:
            os.execv(command, [command, *sys.argv[1:]])
        except OSError as error:
            message = f"cannot run {command}: {error.strerror}"
    print(f"dovetail: {message}", file=sys.stderr)
    sys.exit(2)
