"""Checks that advice is true: compiles each program with its mistake and mended, and compares the
saving that the advice predicts with the change in the predicted step and peak.

It needs JAX with its CUDA plugin and `dovetail_jax`, but no GPU. It prints a table in Markdown, and
ends with 1 if advice is missing, is off by over 30%, or is still given once it has been followed.
"""

import argparse
import importlib
import math
import re
import sys
from pathlib import Path

from program import PROGRAMS, Program

import dovetail_jax

TOLERANCE = 0.3


def explain(program: Program, mended: bool):
    mesh = program.mesh(dovetail_jax.gpu_devices(math.prod(program.axes.values())))
    dovetail_jax.disable()  # A program's mend may be to enable the hook.
    step, arguments = program.build(mesh, mended)
    return dovetail_jax.analyze(
        step, *arguments, mesh=mesh, options=program.options, cluster="h100"
    )


def check(program: Program) -> bool:
    before, after = explain(program, False), explain(program, True)
    advice = next((one for one in before.advice if one.kind == program.kind), None)
    row = f"| `{program.kind}` | {program.build.__name__.replace('_', ' ')} |"
    if advice is None:
        print(row, "no advice | | |", flush=True)
        return False
    figures = {
        "time": (advice.saved_us / 1e3, (before.step_us - after.step_us) / 1e3, "ms"),
        "bytes": (
            advice.saved_bytes / 2**30,
            (before.peak_bytes - after.peak_bytes) / 2**30,
            "GiB",
        ),
    }
    is_true = all(one.action != advice.action for one in after.advice)
    if not is_true:
        print(f"{program.name}: the mended program gets the same advice", file=sys.stderr)
    for name in program.figures:
        predicted, recompiled, unit = figures[name]
        error = predicted / recompiled - 1 if recompiled else math.inf
        print(
            row, f"{predicted:.1f} {unit} | {recompiled:.1f} {unit} | {error:+z.0%} |", flush=True
        )
        is_true &= abs(error) <= TOLERANCE
    return is_true


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="part of a kind or a program's name")
    pattern = parser.parse_args().pattern
    # Each of the other files registers the programs of one kind.
    for file in sorted(Path(__file__).parent.glob("*.py")):
        if file.stem != Path(__file__).stem:
            importlib.import_module(file.stem)
    print("| Kind | Program | Advice predicts | Recompiled | Error |")
    print("| --- | --- | ---: | ---: | ---: |")
    failed = [one.name for one in PROGRAMS if re.search(pattern, one.name) and not check(one)]
    if failed:
        sys.exit(f"untrue advice: {', '.join(failed)}")


if __name__ == "__main__":
    main()
