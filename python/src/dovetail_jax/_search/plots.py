"""A plot of some series of points, as SVG that takes its colours from the page."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from html import escape

_WIDTH, _HEIGHT = 720, 360
_LEFT, _RIGHT, _TOP, _BOTTOM = 112, 24, 20, 48
_COLOURS = 8


@dataclass(frozen=True)
class Point:
    """One that is not usable is drawn hollow, and the best has a ring."""

    x: float
    y: float
    tip: str
    is_usable: bool = True
    is_best: bool = False


@dataclass(frozen=True)
class Series:
    name: str
    points: Sequence[Point]
    is_joined: bool = False


@dataclass(frozen=True)
class Axis:
    title: str
    ticks: Sequence[float]
    spell: Callable[[float], str] = "{:,.10g}".format
    is_logarithmic: bool = False

    @staticmethod
    def around(title: str, values: Sequence[float]) -> "Axis":
        """About five ticks at round numbers."""
        low, high = min(values), max(values)
        rough = max(high - low, 0.02 * high) / 5 or 1
        power = 10 ** math.floor(math.log10(rough))
        step = power * min(one for one in (1, 2, 5, 10) if one * power >= rough)
        first = math.floor(low / step)
        last = max(first + 1, math.ceil(high / step))
        return Axis(title, [step * index for index in range(first, last + 1)])

    def share(self, value: float) -> float:
        low, high, at = (
            math.log(one) if self.is_logarithmic else one
            for one in (self.ticks[0], self.ticks[-1], value)
        )
        return (at - low) / (high - low) if high > low else 0.5


def figure(
    x: Axis, y: Axis, series: Sequence[Series], limit: tuple[float, str] | None = None
) -> str:
    """With a legend, and perhaps a named line across the x axis."""

    def across(value: float) -> str:
        return f"{_LEFT + x.share(value) * (_WIDTH - _LEFT - _RIGHT):.1f}"

    def down(value: float) -> str:
        return f"{_HEIGHT - _BOTTOM - y.share(value) * (_HEIGHT - _TOP - _BOTTOM):.1f}"

    floor = _HEIGHT - _BOTTOM
    marks = [
        *(
            f'<path class="grid" d="M{across(tick)} {_TOP}V{floor}"/>'
            + _text(across(tick), floor + 18, "middle", x.spell(tick))
            for tick in x.ticks
        ),
        *(
            f'<path class="grid" d="M{_LEFT} {down(tick)}H{_WIDTH - _RIGHT}"/>'
            + _text(_LEFT - 8, down(tick), "end", y.spell(tick))
            for tick in y.ticks
        ),
        _text((_LEFT + _WIDTH - _RIGHT) / 2, _HEIGHT - 10, "middle", x.title),
        f'<g transform="rotate(-90)">{_text(-(_TOP + floor) / 2, 10, "middle", y.title)}</g>',
    ]
    if limit is not None:
        marks.append(f'<path class="limit" d="M{across(limit[0])} {_TOP}V{floor}"/>')
        marks.append(_text(across(limit[0]), _TOP - 10, "end", limit[1]))
    for index, one in enumerate(series):
        path = " ".join(f"{across(p.x)},{down(p.y)}" for p in one.points if p.is_usable)
        dots = (
            f'<circle class="{"dot" if p.is_usable else "hollow"}" cx="{across(p.x)}"'
            f' cy="{down(p.y)}" r="4.5"><title>{escape(p.tip)}</title></circle>'
            + f'<circle class="ring" cx="{across(p.x)}" cy="{down(p.y)}" r="9"/>'
            * p.is_best
            for p in one.points
        )
        line = f'<polyline points="{path}"/>' * one.is_joined
        marks.append(f'<g class="series-{index % _COLOURS}">{line}{"".join(dots)}</g>')
    legend = "".join(
        f'<span><b class="series-{index % _COLOURS}">&#9679;</b> {escape(one.name)}</span>'
        for index, one in enumerate(series)
        if one.name
    )
    return (
        f'<figure><svg viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img"'
        f' aria-label="{escape(y.title)} against {escape(x.title)}">{"".join(marks)}</svg>'
        f"<figcaption>{legend}</figcaption></figure>"
    )


def _text(x: object, y: object, anchor: str, words: str) -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{escape(words)}</text>'
