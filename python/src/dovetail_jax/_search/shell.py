"""`python -m dovetail_jax tune` and `scale`."""

import argparse
import ast
import dataclasses
import json
import runpy
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import dovetail_jax
from dovetail_jax.trials import NoTrialWinsError, Scaling, Tuning

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"

_EXIT_NO_WINNER = 1
_EXIT_BAD_INPUT = 2
_EXIT_INTERRUPTED = 130


@dataclass(frozen=True)
class _InFile:
    """A function of the user's file, which only the workers run."""

    file: Path
    name: str

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        # As Python itself would for a script.
        sys.path.insert(0, str(self.file.parent))
        sys.argv = [str(self.file)]
        defined = runpy.run_path(str(self.file))
        if not callable(defined.get(self.name)):
            raise LookupError(f"{self.file.name} defines no function {self.name}")
        return defined[self.name](*arguments, **named)


def add_commands(commands: Commands) -> None:
    tune = _command(commands, "tune", "Find the best choices and XLA flags, with no GPU.")
    tune.add_argument("--devices", type=int, required=True, metavar="N", help="the number of GPUs")
    tune.add_argument("--cluster", help="a cluster's name or file (default: h100)")
    _add_shared_options(tune, compiles=12)
    scale = _command(commands, "scale", "Predict a job on several numbers and kinds of GPU.")
    scale.add_argument(
        "--devices", type=_values, required=True, metavar="N,...", help="such as 64,128,256"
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
    parser.set_defaults(action=lambda given: _search(parser, name, vars(given)))
    return parser


def _add_shared_options(parser: argparse.ArgumentParser, compiles: int) -> None:
    def repeated(option: str, metavar: str, meaning: str, **more: Any) -> None:
        text = f"{meaning}; may be repeated"
        parser.add_argument(option, action="append", default=[], metavar=metavar, help=text, **more)

    repeated("--choice", "NAME=A,B,...", "values to try for a keyword of build", type=_pair)
    repeated("--option", "NAME=VALUE", "a compiler option that every trial gets", type=_pair)
    repeated("--trip-count", "LOOP=N", "as for dovetail analyze", type=_pair)
    repeated("--kernel-time", "TARGET=TIME", "as for dovetail analyze", type=_pair)
    repeated("--argument", "OPTION", "one of dovetail optimize, as in --argument=--exact")
    add = parser.add_argument
    add("--function", default="build", metavar="NAME", help="the file's build (default: build)")
    add("--batch", metavar="NAME", help="a function of the file that counts a step's work")
    add("--hook", action="store_true", help="put every trial through the hook")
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
    add("--timeout-s", type=float, default=3600, metavar="S", help="for a trial (default: 3600)")
    add("--html", type=Path, metavar="FILE", help="write a page with the table and a plot")
    add("--json", action="store_true", help="print one JSON object")


def _search(parser: argparse.ArgumentParser, name: str, given: Mapping[str, Any]) -> None:
    file, page = given["file"], given["html"]
    if not file.is_file():
        parser.error(f"there is no file {file}")
    if page and (page.suffix.lower() not in (".html", ".htm") or not page.parent.is_dir()):
        parser.error(f"--html needs a name that ends in .html, in a folder that exists, not {page}")
    choices: dict[str, list[Any]] = {}
    for choice, text in given["choice"]:
        choices.setdefault(choice, []).extend(_values(text))
    passed = ("devices", "cluster", "clusters", "total", "compiles", "hook", "memory_limit")
    try:
        result: Tuning | Scaling = getattr(dovetail_jax, name)(
            _InFile(file.absolute(), given["function"]),
            choices=choices,
            options={option.lstrip("-"): _value(text) for option, text in given["option"]},
            batch=given["batch"] and _InFile(file.absolute(), given["batch"]),
            trip_counts=dict(given["trip_count"]),
            kernel_times=dict(given["kernel_time"]),
            arguments=given["argument"],
            **{
                key: given[key]
                for key in (*passed, "workers", "cache", "timeout_s")
                if key in given
            },
        )
        print(_json(result) if given["json"] else result)
        if page:
            result.page.save(page)
    except KeyboardInterrupt:
        parser.exit(_EXIT_INTERRUPTED, "dovetail: stopped; the same command resumes the search\n")
    except (dovetail_jax.DovetailError, OSError, TypeError, ValueError) as error:
        status = _EXIT_NO_WINNER if isinstance(error, NoTrialWinsError) else _EXIT_BAD_INPUT
        parser.exit(status, f"dovetail: {error}\n")
    if isinstance(result, Scaling) and not any(size.throughput for size in result.sizes):
        parser.exit(_EXIT_NO_WINNER)


def _json(result: Tuning | Scaling) -> str:
    fields = dataclasses.asdict(result)
    return json.dumps(
        {key: fields[key] for key in fields if key not in ("text", "page")}, indent=2, default=str
    )


def _pair(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals or not name.strip():
        raise argparse.ArgumentTypeError(f"expected a name, = and a value, not {text!r}")
    return name.strip(), value


def _values(text: str) -> Sequence[Any]:
    """Python's own spelling if all of it is that, so that a tuple may be one value."""
    whole = _value(f"[{text.strip().removeprefix('[').removesuffix(']')}]")
    return whole if isinstance(whole, list) else [_value(one) for one in text.split(",") if one]


def _value(text: str) -> Any:
    """A number, a truth value or None if it reads as one, and otherwise the word itself."""
    word = text.strip()
    try:
        return ast.literal_eval(word.capitalize() if word.lower() in ("true", "false") else word)
    except (ValueError, SyntaxError):
        return word
