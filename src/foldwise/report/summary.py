"""A result, or bin tables, as one screen of terminal text. Users' text is never read as markup or control codes."""

import io
from collections.abc import Iterator, Sequence
from typing import Any

from rich.console import Console, Group, RenderableType
from rich.table import Table
from rich.text import Text

from foldwise.errors import printable
from foldwise.report import wording
from foldwise.report.formats import amount, percent
from foldwise.report.wording import METRIC_NAMES, chosen_in_words, method_in_words, score_name

_MOST_CLASSES, _MOST_FINDINGS, _MOST_NAMES = 12, 6, 8


def summary(result: dict[str, Any]) -> RenderableType:
    return Group(*_sections(result))


def summary_text(result: dict[str, Any]) -> str:
    console = Console(file=io.StringIO(), width=100, color_system=None)
    with console.capture() as captured:
        console.print(summary(result))
    return "\n".join(line.rstrip() for line in captured.get().splitlines())


def _line(label: str, text: str, style: str = "bold") -> Text:
    return Text.assemble((f"{label} ", style), printable(text))


def _table(headings: Sequence[object], rows: Sequence[Sequence[object]]) -> Table:
    table = Table(box=None, padding=(0, 0, 0, 2), header_style="dim")
    for position, heading in enumerate(headings):
        table.add_column(Text(printable(str(heading))), justify="right" if position else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(str(cell))) for cell in row))
    return table


def _figure(value: float | None, form: str = ".3f") -> str:
    return "undefined" if value is None else format(value, form)


def _names(names: Sequence[str]) -> str:
    return ", ".join(names[:_MOST_NAMES]) + (
        f" and {len(names) - _MOST_NAMES:,} more" if len(names) > _MOST_NAMES else ""
    )


def _sections(result: dict[str, Any]) -> Iterator[RenderableType]:
    findings = wording.brief_findings(result)
    for finding in findings[:_MOST_FINDINGS]:
        yield _line("!", finding["message"], "bold yellow")
    if len(findings) > _MOST_FINDINGS:
        yield _line("!", f"{len(findings) - _MOST_FINDINGS} more findings are in the report.", "bold yellow")
    if findings:
        yield ""
    yield _line("Target:", _target(result))
    if "chosen" in result:
        tied = sum(row["tied"] and not row["chosen"] and row["model"] == "logistic" for row in result["leaderboard"])
        tried = len(result["leaderboard"])
        yield _line("Chosen:", f"{chosen_in_words(result['chosen'])}; {tried} tried, {tied} too close to tell from it")
        if any(row["model"] != "logistic" for row in result["leaderboard"]):
            yield _line("Challengers:", _rivals(result))
    if result["estimate"]:
        yield from _performance(result)
    if result.get("drift"):
        yield from _drift(result["drift"], wording.is_weighted(result))
    yield from _columns(result.get("columns", []))


def _target(result: dict[str, Any]) -> str:
    text = f"{result['target']}, {wording.size_in_words(result)}"
    if result["positive"] is None:
        return f"{text}, {len(result['classes'])} classes"
    rate, basis = wording.positive_rate(result), " by weight" if wording.is_weighted(result) else ""
    share = ", no labels" if rate is None else f" ({percent(rate)}{basis})"
    return f"{text}; the positive class is {result['positive']!r}{share}"


def _rivals(result: dict[str, Any]) -> str:
    rows = [row for row in result["leaderboard"] if row["model"] != "logistic" or row["chosen"]]
    name, sign = score_name(result["scoring"])
    scores = (
        f"{row['model']} {'failed' if row['score'] is None else format(sign * row['score'], '.4f')}" for row in rows
    )
    return f"{name} on the same folds: {', '.join(scores)}"


def _measured_rows(result: dict[str, Any]) -> str:
    share = result.get("training_share", 0.0)
    if share is None:  # the model is too old to know its training rows
        return "On these rows"
    if not share:
        return "On unseen rows"
    return "On training rows" if share > 0.995 else f"On these rows, {share:.0%} of them training rows"


def _interval_cells(metric: dict[str, Any]) -> list[str]:
    return [_figure(metric["value"]), "" if metric["value"] is None else f"{metric['low']:.3f} to {metric['high']:.3f}"]


def _performance(result: dict[str, Any]) -> Iterator[RenderableType]:
    estimate, threshold = result["estimate"], result["threshold"]
    yield ""
    yield _line(_measured_rows(result), f"({method_in_words(estimate)}), with 95% intervals:")
    cells = [[label, *_interval_cells(estimate[name])] for name, label in METRIC_NAMES.items()]
    half = len(cells) // 2
    table = _table([""] * 6, [left + right for left, right in zip(cells[:half], cells[half:], strict=True)])
    table.show_header, table.columns[3].justify = False, "left"
    yield table
    if estimate.get("if_independent") is not None:
        yield Text(printable(wording.split_in_words(estimate)))
    if before := result.get("fit_estimate"):
        figures = (
            "{} {} ({})".format(METRIC_NAMES[name], *_interval_cells(before[name]))
            for name in ("roc_auc", "recall", "precision")
            if name in before
        )
        yield _line("In the fit:", ", ".join(figures))
    yield ""
    if threshold["value"] is not None:
        status = ""
        if threshold.get("verdict"):
            status = (
                f", which {'is missed within chance' if threshold['verdict'] == 'unclear' else threshold['verdict']}"
            )
        elif threshold["confidence"] and threshold["met"] is not None:
            status = f", {'met' if threshold['met'] else 'NOT met'} at {threshold['confidence']:.0%} confidence"
        yield _line("Threshold:", f"{threshold['value']:.4g} for the goal {threshold['goal']}{status}")
    if result["price"]:
        yield Text(printable(result["price"]))
    if len(classes := result["classes"]) <= _MOST_CLASSES:
        rows = [[label, *map(amount, row)] for label, row in zip(classes, result["confusion"], strict=True)]
        corner = "actual \\ predicted" + (", sums of weights" if estimate.get("weighted") else "")
        yield _table([corner, *classes], rows)
    if source := wording.source_of_counts(result):
        yield Text(source)


def _drift(drift: dict[str, Any], weighted: bool) -> Iterator[RenderableType]:
    noun = "weight" if weighted else "rows"
    yield ""
    yield _line("Drift:", "PSI against the training rows; under 0.1 is stable, over 0.25 has shifted")
    shown = [drift["score"], *drift["columns"][:_MOST_NAMES]]
    rows = [[one["name"] or "(score)", _figure(one["psi"]), amount(one["unseen_rows"] or 0)] for one in shown]
    yield _table(["column", "PSI", f"{noun} with new levels"], rows)
    if drift["periods"]:
        by_period = zip(drift["periods"], drift["score"]["psi_by_period"], strict=True)
        yield _table(
            ["period", noun, "score PSI"],
            [[one["period"], amount(one["rows"]), _figure(shift)] for one, shift in by_period],
        )


def _columns(columns: list[dict[str, Any]]) -> Iterator[RenderableType]:
    if columns:
        yield ""
    if strongest := sorted((one for one in columns if one["in_model"]), key=lambda one: -one["importance"]):
        yield _line("Strongest:", _names([one["name"] for one in strongest]))
    if idle := [one["name"] for one in columns if one["used"] and not one["in_model"]]:
        yield _line("Given no weight:", _names(idle))
    if left_out := [one for one in columns if not one["used"]]:
        yield _left_out(left_out)


def _left_out(columns: list[dict[str, Any]]) -> Text:
    by_reason: dict[str, list[str]] = {}
    for one in columns:
        by_reason.setdefault(one["reason"], []).append(one["name"])
    return _line("Left out:", "; ".join(f"{_names(names)} ({reason})" for reason, names in by_reason.items()))


def bin_tables(result: dict[str, Any]) -> Iterator[RenderableType]:
    positive = "" if result["positive"] is None else f"; the positive class is {result['positive']!r}"
    yield _line("Target:", result["target"] + positive)
    forms = {"count": ",.0f", "share": ".1%", "rate": ".1%", "woe": ".3f", "iv": ".3f"}
    for column in result["columns"]:
        keys = [key for key in column["bins"][0] if key in forms or key.startswith("rate_")]
        rows = [
            [row["bin"], *(_figure(row[key], forms.get(key, ".1%")) for key in keys)]
            for row in column["bins"]
            if row["count"]
        ]
        yield ""
        yield _line(printable(column["name"]), f" IV {column['iv']:.3f}")
        yield _table(["bin", *keys], rows)
    if result["left_out"]:
        yield ""
        yield _left_out(result["left_out"])
