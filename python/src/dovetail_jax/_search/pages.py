"""A search's result as one web page, which has no scripts and needs no network."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from html import escape
from importlib import resources

from dovetail_jax._search import plots, tables
from dovetail_jax._search.labels import Labels
from dovetail_jax._search.plots import Axis, Point, Series
from dovetail_jax.results import Page
from dovetail_jax.trials import Scaling, Size, Tuning

_GIB = 2**30


def of_tuning(tuning: Tuning) -> Page:
    sections = {
        "Time against memory": _time_against_memory(tuning),
        "Trials": _table(tables.ranking(tuning)),
        **{name: f"<pre>{escape(text)}</pre>" for name, text in tables.pastes(tuning).items()},
        "Trials that cannot win": _table(tables.losers(tuning.trials)),
    }
    return _page("tune", tables.tuning_headline(tuning), sections, tables.tuning_notes(tuning))


def of_scaling(scaling: Scaling) -> Page:
    rate = f"Predicted {scaling.unit}s a second"
    sections = {
        "Sizes": _table(tables.sizes(scaling)),
        "Throughput": _against_devices(scaling.sizes, rate, lambda size: size.throughput),
        "Cost": _against_devices(scaling.sizes, "Predicted GPU-hours", lambda size: size.gpu_hours),
    }
    return _page("scale", tables.scaling_headline(scaling), sections, scaling.notes)


def _time_against_memory(tuning: Tuning) -> str:
    """Steps of other batches are drawn as the time that they take for the winner's batch."""
    labels = Labels.of(tuning.trials)
    best = tuning.trials[0]
    by_choices: dict[str, list[Point]] = {}
    for trial in tuning.trials:
        if trial.step_us is not None and trial.peak_bytes is not None:
            label = labels.varied(trial.choices)
            millis = trial.step_us / 1e3 * (best.batch or 1) / (trial.batch or 1)
            tip = "\n".join(filter(None, [label, trial.flags, tables.described(trial)]))
            point = Point(trial.peak_bytes / _GIB, millis, tip, trial.status == "ok", trial is best)
            by_choices.setdefault(label, []).append(point)
    points = [point for series in by_choices.values() for point in series]
    is_one_batch = len({trial.batch for trial in tuning.trials if trial.batch}) == 1
    time = "Predicted step" if is_one_batch else "Predicted time for the winner's batch"
    limit = tuning.limit_bytes / _GIB
    # A limit far above every trial would squeeze them into a corner.
    is_near = 2 * max(point.x for point in points) > limit
    return (
        plots.figure(
            Axis.around("Memory of each GPU, GiB", [p.x for p in points] + [limit] * is_near),
            Axis.around(f"{time}, ms", [point.y for point in points]),
            [Series(label, series) for label, series in by_choices.items()],
            (limit, "limit") if is_near else None,
        )
        + "<p>The winner has a ring, and a trial that cannot win is hollow. Point at one to see its"
        " flags.</p>"
    )


def _against_devices(
    sizes: Sequence[Size], title: str, figure: Callable[[Size], float | None]
) -> str:
    by_cluster: dict[str, list[Point]] = {}
    for size in sizes:
        points = by_cluster.setdefault(size.cluster, [])
        if value := figure(size):
            points.append(Point(size.devices, value, f"{size.devices} GPUs\n{size.binds}"))
    values = [point.y for points in by_cluster.values() for point in points]
    if not values:
        return ""
    return plots.figure(
        Axis("GPUs", sorted({size.devices for size in sizes}), is_logarithmic=True),
        Axis.around(title, [0, *values]),
        [Series(cluster, points, is_joined=True) for cluster, points in by_cluster.items()],
    )


def _table(table: tables.Table) -> str:
    def row(tag: str, cells: Sequence[str]) -> str:
        kinds = ("words" if heading in table.words else "figure" for heading in table.headings)
        pairs = zip(kinds, cells, strict=True)
        inner = "".join(f'<{tag} class="{kind}">{escape(cell)}</{tag}>' for kind, cell in pairs)
        return f"<tr>{inner}</tr>"

    body = "".join(row("td", cells) for cells in table.rows)
    return f"<table>{row('th', table.headings)}{body}</table>" if body else ""


def _page(name: str, headline: str, sections: Mapping[str, str], notes: Iterable[str]) -> Page:
    style = resources.files(__package__).joinpath("page.css").read_text("utf-8")
    body = [
        f"<h1>{escape(headline)}</h1>",
        *(
            f"<section><h2>{escape(title)}</h2>{content}</section>"
            for title, content in sections.items()
            if content
        ),
        *(f"<p>{escape(note)}</p>" for note in notes),
    ]
    return Page(
        '<!doctype html>\n<html lang="en"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>Dovetail {name}</title><style>{style}</style>\n" + "\n".join(body) + "\n</html>\n"
    )
