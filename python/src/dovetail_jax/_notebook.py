"""What a notebook needs. Results hold names from the user's program, so all is escaped."""

import re
import sys
from collections.abc import Iterable
from html import escape
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dovetail_jax.results import Analysis

_TABLE_ROW = re.compile(r'^(\d+) "(.*)"$', re.MULTILINE)
# Notebooks align tables to the right. No colour is set, so that either theme suits.
_CELL = 'style="text-align: left; vertical-align: top; padding-right: 1em"'
# Keeps MathJax from reading the dollars of a name such as __cublas$lt$matmul.
_NO_FORMULAS = 'class="tex2jax_ignore mathjax_ignore"'


def with_cell_names(module: str) -> str:
    """Calls a cell In[3], as IPython's tracebacks do. Its file's name is a hash."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    name_of = getattr(getattr(shell, "compile", None), "format_code_name", None)
    if name_of is None:
        return module

    def renamed(row: re.Match[str]) -> str:
        cell = name_of(row[2])
        return f'{row[1]} "{cell[1]}"' if cell else row[0]

    return _TABLE_ROW.sub(renamed, module)


def summary(analysis: "Analysis") -> str:
    """The answer, and under it the rest of the command's text, whose advice comes first."""
    headline, _, rest = analysis.text.split("\n\n", 2)
    answer = _table((line.label, line.text) for line in analysis.answer)
    return (
        f"<div {_NO_FORMULAS}><p><b>{escape(headline)}</b></p>{answer}"
        "<details><summary>All advice, and where the time and the memory go</summary>"
        f'<pre style="white-space: pre; overflow-x: auto">{escape(rest)}</pre></details></div>'
    )


def frame(page: str) -> str:
    """The page runs its scripts, but cannot reach the notebook, nor take its styles."""
    return (
        '<iframe sandbox="allow-scripts" title="Dovetail" style="width: 100%; height: 720px;'
        f' border: 0" srcdoc="{escape(page)}"></iframe>'
    )


def _table(rows: Iterable[tuple[str, str]]) -> str:
    cells = (
        f"<tr><th {_CELL}>{escape(label)}</th><td {_CELL}>{escape(text)}</td></tr>"
        for label, text in rows
    )
    return f"<table>{''.join(cells)}</table>"
