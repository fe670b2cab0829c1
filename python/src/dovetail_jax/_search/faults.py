"""Puts an exception from the user's code on one line."""

import sys
import traceback
from pathlib import Path

_LONGEST = 600


def described(error: BaseException) -> str:
    """With the innermost place that is in the user's own code."""
    # Python's own library, and under it the installed ones.
    known = (sys.modules.get(name) for name in ("os", "jax", "dovetail_jax"))
    libraries = [f"{Path(str(one.__file__)).parent}/" for one in known if one]
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if not frame.filename.startswith((*libraries, "<frozen"))
    ]
    place = "".join(f" at {frame.filename}:{frame.lineno}" for frame in frames[-1:])
    said = " ".join(str(error).split())
    if isinstance(error, SystemExit):
        said += '. Keep what reads arguments or exits under if __name__ == "__main__"'
    said = said if len(said) <= _LONGEST else f"{said[:_LONGEST]}..."
    return f"{type(error).__name__}{place}: {said}".removesuffix(": ")
