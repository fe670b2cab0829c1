"""`python -m dovetail_jax tune` and `scale`."""

import argparse
import contextlib
import dataclasses
import json
import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

import dovetail_jax
from dovetail_jax import _log
from dovetail_jax._search import job_file, typed
from dovetail_jax.trials import NoTrialWinsError, Scaling, Tuning

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"

_PASSED_ON = (
    *("devices", "cluster", "clusters", "total", "compiles", "hook", "memory_limit"),
    *("workers", "cache", "timeout_s"),
)
_EXIT_NO_WINNER = 1
_EXIT_BAD_INPUT = 2
_EXIT_INTERRUPTED = 130


def add_commands(commands: Commands) -> None:
    tune = _command(commands, "tune", "Find the best choices and XLA flags, with no GPU.")
    tune.add_argument("--devices", type=int, required=True, metavar="N", help="the number of GPUs")
    tune.add_argument("--cluster", help="a cluster's name or file (default: h100)")
    _add_shared_options(tune, compiles=12)
    scale = _command(commands, "scale", "Predict a job on several numbers and kinds of GPU.")
    scale.add_argument(
        "--devices", type=typed.values, required=True, metavar="N,...", help="such as 64,128,256"
    )
    scale.add_argument(
        "--clusters",
        "--cluster",
        type=lambda text: [one.strip() for one in text.split(",")],
        action="extend",
        metavar="NAME,...",
        help="clusters' names or files, such as h100,b200 (default: h100)",
    )
    scale.add_argument("--total", type=float, help="the tokens or examples to give GPU-hours for")
    _add_shared_options(scale, compiles=1)


def _command(commands: Commands, name: str, summary: str) -> argparse.ArgumentParser:
    parser = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
    parser.add_argument("file", type=Path, help="a Python file with build(devices, **choices)")
    parser.set_defaults(action=lambda given: _main(parser, name, vars(given)))
    return parser


def _add_shared_options(parser: argparse.ArgumentParser, compiles: int) -> None:
    def repeated(option: str, metavar: str, meaning: str, **more: Any) -> None:
        text = f"{meaning}; may be repeated"
        parser.add_argument(option, action="append", default=[], metavar=metavar, help=text, **more)

    repeated("--choice", "NAME=A,B,...", "values to try for a keyword of build", type=typed.pair)
    repeated("--option", "NAME=VALUE", "a compiler option that every trial gets", type=typed.pair)
    repeated("--trip-count", "LOOP=N", "as for dovetail analyze", type=typed.pair)
    repeated("--kernel-time", "TARGET=TIME", "as for dovetail analyze", type=typed.pair)
    repeated("--argument", "OPTION", "one of dovetail optimize, as in --argument=--exact")
    add = parser.add_argument
    add("--function", default="build", metavar="NAME", help="the file's build (default: build)")
    add("--batch", metavar="NAME", help="a function of the file that counts a step's work")
    add("--hook", action="store_true", default=None, help="put every trial through the hook")
    add("--memory-limit", metavar="SIZE", help="such as 50GiB (default: JAX's pool)")
    add(
        "--compiles",
        type=int,
        default=compiles,
        metavar="N",
        help=f"the most sets of flags for one program (default: {compiles})",
    )
    add("--workers", type=int, metavar="N", help="trials at once (default: the cores, up to 8)")
    add("--cache", metavar="FOLDER", help="for results (default: ~/.cache/dovetail/trials)")
    add("--timeout-s", type=float, metavar="S", help="for a trial (default: 3600)")
    add("--html", type=Path, metavar="FILE", help="write a page with the table and a plot")
    add("--json", action="store_true", help="print one JSON object")


def _main(parser: argparse.ArgumentParser, name: str, given: Mapping[str, Any]) -> None:
    page = given["html"]
    if not given["file"].is_file():
        parser.error(f"there is no file {given['file']}")
    if page and (page.suffix.lower() not in (".html", ".htm") or not page.parent.is_dir()):
        parser.error(f"--html needs a name that ends in .html, in a folder that exists, not {page}")
    try:
        result = _search(name, given)
        if page:
            result.page.save(page)
        fields = {key: one for key, one in vars(result).items() if key not in ("text", "page")}
        _print(_json(fields) if given["json"] else result.text)
    except KeyboardInterrupt:
        parser.exit(_EXIT_INTERRUPTED, "dovetail: stopped; the same command resumes the search\n")
    except NoTrialWinsError as error:
        if given["json"]:
            _print(_json({"trials": error.trials}))
        parser.exit(_EXIT_NO_WINNER, f"dovetail: {error}\n")
    except (dovetail_jax.DovetailError, OSError, TypeError, ValueError) as error:
        parser.exit(_EXIT_BAD_INPUT, f"dovetail: {error}\n")
    if isinstance(result, Scaling) and not any(size.throughput for size in result.sizes):
        parser.exit(_EXIT_NO_WINNER)


def _search(name: str, given: Mapping[str, Any]) -> Tuning | Scaling:
    choices: dict[str, list[Any]] = {}
    for choice, text in given["choice"]:
        choices.setdefault(choice, []).extend(typed.values(text))
    flags_before = os.environ.get("XLA_FLAGS")
    build = job_file.function(given["file"], given["function"])
    if os.environ.get("XLA_FLAGS") != flags_before:
        _log.info(f"{given['file']} sets XLA_FLAGS, so that is where a new line must go")
    result: Tuning | Scaling = getattr(dovetail_jax, name)(
        build,
        choices=choices,
        options={option.lstrip("-"): typed.value(text) for option, text in given["option"]},
        batch=given["batch"] and job_file.function(given["file"], given["batch"]),
        trip_counts=dict(given["trip_count"]),
        kernel_times=dict(given["kernel_time"]),
        arguments=given["argument"],
        **{key: given[key] for key in _PASSED_ON if given.get(key) is not None},
    )
    return result


def _json(fields: Mapping[str, Any]) -> str:
    def plain(value: object) -> object:
        return vars(value) if dataclasses.is_dataclass(value) else str(value)

    return json.dumps(fields, indent=2, default=plain)


def _print(text: str) -> None:
    """A reader such as `head` may have seen enough."""
    with (
        contextlib.suppress(BrokenPipeError),
        open(sys.stdout.fileno(), "w", errors="backslashreplace", closefd=False) as out,
    ):
        print(text, file=out)
