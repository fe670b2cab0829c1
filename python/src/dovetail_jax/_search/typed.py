"""Values as people type them in a shell."""

import argparse
import ast
import re
from typing import Any

_PIECE = re.compile(r"""'[^']*'|"[^"]*"|.""", re.DOTALL)


def pair(text: str) -> tuple[str, str]:
    name, equals, rest = text.partition("=")
    if not equals or not name.strip():
        raise argparse.ArgumentTypeError(f"expected a name, = and a value, not {text!r}")
    return name.strip(), rest


def values(text: str) -> list[Any]:
    """Commas part them, unless within brackets or quotes. All may stand in one pair of [ ]."""
    words, depth = [""], 0
    for piece in _PIECE.findall(text):
        depth += (piece in "([{") - (piece in ")]}")
        if piece == "," and not depth:
            words.append("")
        else:
            words[-1] += piece
    if depth:
        raise ValueError(f"the brackets of {text!r} do not match")
    if len(words) == 1 and (enclosed := re.fullmatch(r"\s*\[(.*)\]\s*", text, re.DOTALL)):
        return values(enclosed[1])
    return [value(word) for word in words if word.strip()]


def value(text: str) -> Any:
    """A number, a truth value, None or a tuple if it reads as one, and otherwise the word."""
    word = text.strip()
    try:
        return ast.literal_eval(word.capitalize() if word.lower() in ("true", "false") else word)
    except (ValueError, SyntaxError, TypeError):
        return word
