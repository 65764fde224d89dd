"""A result, or bin tables, as one screen of terminal text. Users' text is never read as markup or control codes."""

import io
from collections.abc import Iterator, Sequence
from typing import Any

from rich.console import Console, Group, RenderableType
from rich.table import Table
from rich.text import Text

from foldwise.data.inference.inputs import ColumnInfo
from foldwise.errors import printable
from foldwise.messages.message import Message
from foldwise.report import wording
from foldwise.report.formats import amount, percent
from foldwise.report.wording import METRIC_NAMES, first_few
from foldwise.study.bins import BinTables
from foldwise.study.columns import reason_in_words
from foldwise.study.result import ColumnSummary, Decision, Drift, Estimate, Metric, Result

_MOST_CLASSES, _MOST_FINDINGS, _MOST_SHIFTS = 12, 6, 8
_STATUSES = {"holds": "status_holds", "unclear": "status_unclear", "fails": "status_fails"}


def summary(result: Result) -> RenderableType:
    return Group(*_sections(result))


def summary_text(result: Result) -> str:
    console = Console(file=io.StringIO(), width=100, color_system=None)
    with console.capture() as captured:
        console.print(summary(result))
    return "\n".join(line.rstrip() for line in captured.get().splitlines())


def _text(content: object) -> Text:
    return Text(printable(str(content)))


def _line(kind: str, **values: Any) -> Text:
    """The words before the first colon or bracket are bold."""
    line = _text(Message(kind, **values))
    line.highlight_regex(r"^[^:(]+:?", "bold")
    return line


def _table(headings: Sequence[object], rows: Sequence[Sequence[object]]) -> Table:
    table = Table(box=None, padding=(0, 0, 0, 2), header_style="dim")
    for position, heading in enumerate(headings):
        table.add_column(_text(heading), justify="right" if position else "left", overflow="fold")
    for row in rows:
        table.add_row(*map(_text, row))
    return table


def _figure(value: float | None, form: str = ".3f") -> object:
    return Message("undefined_value") if value is None else format(value, form)


def _sections(result: Result) -> Iterator[RenderableType]:
    warnings = [finding.message for finding in wording.brief_findings(result)]
    if len(warnings) > _MOST_FINDINGS:
        warnings[_MOST_FINDINGS:] = [Message("summary_more_findings", count=len(warnings) - _MOST_FINDINGS)]
    yield from (Text.assemble(("! ", "bold yellow"), _text(warning)) for warning in warnings)
    if warnings:
        yield ""
    yield _target(result)
    yield from _search(result)
    if result.estimate:
        yield from _performance(result, result.estimate)
    if result.drift:
        yield from _drift(result.drift, Message("unit_weight" if result.is_weighted else "unit_rows"))
    if result.columns:
        yield from _columns(result.columns)


def _target(result: Result) -> Text:
    table = {"target": result.target, "size": wording.size_in_words(result)}
    if result.positive is None:
        return _line("summary_classes", **table, count=len(result.classes))
    rate = wording.positive_rate(result)
    kind = "summary_unlabelled" if rate is None else "summary_positive"
    return _line(kind, **table, label=result.positive, rate=percent(rate), basis=wording.basis(result.is_weighted))


def _search(result: Result) -> Iterator[Text]:
    if not (result.chosen and result.scoring):
        return
    tied = sum(row.tied and not row.chosen and row.model == "logistic" for row in result.leaderboard)
    yield _line(
        "summary_chosen", model=wording.chosen_in_words(result.chosen), tried=len(result.leaderboard), tied=tied
    )
    if len(rivals := [row for row in result.leaderboard if row.model != "logistic" or row.chosen]) > 1:
        name, sign = wording.score_name(result.scoring)
        failed = Message("summary_failed")
        scores = (f"{row.model} {failed if row.score is None else format(sign * row.score, '.4f')}" for row in rivals)
        yield _line("summary_challengers", metric=name, scores=", ".join(scores))


def _measured_rows(result: Result) -> Message:
    share = 0.0 if result.chosen else result.training_share
    if share is None:  # the model is too old to know its training rows
        return Message("on_these_rows")
    return Message("on_training_rows" if share > 0.995 else "on_mixed_rows" if share else "on_unseen_rows", share=share)


def _cells(metric: Metric) -> list[object]:
    interval = Message("low_to_high", low=_figure(metric.low), high=_figure(metric.high))
    return [_figure(metric.value), "" if metric.value is None else interval]


def _performance(result: Result, estimate: Estimate) -> Iterator[RenderableType]:
    yield ""
    yield _line("summary_measured", rows=_measured_rows(result), method=wording.method_in_words(estimate))
    cells = [[label, *_cells(getattr(estimate, name))] for name, label in METRIC_NAMES.items()]
    half = len(cells) // 2
    table = _table([""] * 6, [left + right for left, right in zip(cells[:half], cells[half:], strict=True)])
    table.show_header, table.columns[3].justify = False, "left"
    yield table
    if estimate.if_independent is not None:
        yield _text(wording.split_and_claim(estimate))
    if before := result.fit_estimate:
        names = [name for name in ("roc_auc", "recall", "precision") if name in before]
        figures = ", ".join(f"{METRIC_NAMES[name]} {before[name].in_words()}" for name in names)
        yield _line("summary_fit_estimate", figures=figures)
    yield ""
    if (threshold := result.threshold).value is not None:
        yield _line("summary_threshold", value=threshold.value, goal=threshold.goal, status=_status(threshold))
    if result.price:
        yield _text(result.price)
    if len(result.classes) <= _MOST_CLASSES:
        rows = [[label, *map(amount, row)] for label, row in zip(result.classes, result.confusion, strict=True)]
        corner = Message("heading_weighted_confusion" if estimate.weighted else "heading_confusion")
        yield _table([corner, *result.classes], rows)
    if source := wording.source_of_counts(result):
        yield _text(source)


def _status(threshold: Decision) -> Message | str:
    if threshold.verdict:
        return Message(_STATUSES[threshold.verdict])
    if threshold.confidence and threshold.met is not None:
        return Message("status_met" if threshold.met else "status_not_met", confidence=threshold.confidence)
    return ""


def _drift(drift: Drift, unit: Message) -> Iterator[RenderableType]:
    yield ""
    yield _line("summary_drift")
    shown, score = [drift.score, *drift.columns[:_MOST_SHIFTS]], Message("heading_score")
    rows = [[shift.name or score, _figure(shift.psi), amount(shift.unseen_rows or 0)] for shift in shown]
    yield _table([Message("heading_column"), "PSI", Message("heading_new_levels", unit=unit)], rows)
    if drift.periods:
        by_period = zip(drift.periods, drift.score.psi_by_period, strict=True)
        rows = [[period.period, amount(period.rows), _figure(psi)] for period, psi in by_period]
        yield _table([Message("heading_period"), unit, Message("heading_score_psi")], rows)


def _columns(columns: list[ColumnSummary]) -> Iterator[RenderableType]:
    yield ""
    by_importance = sorted(columns, key=lambda column: -column.importance)
    if strongest := [column.name for column in by_importance if column.in_model]:
        yield _line("summary_strongest", names=first_few(strongest))
    if idle := [column.name for column in columns if column.used and not column.in_model]:
        yield _line("summary_no_weight", names=first_few(idle))
    if left_out := [column for column in columns if not column.used]:
        yield _left_out(left_out)


def _left_out(columns: Sequence[ColumnSummary | ColumnInfo]) -> Text:
    by_reason: dict[Message, list[str]] = {}
    for column in columns:
        by_reason.setdefault(reason_in_words(column.reason), []).append(column.name)
    groups = (Message("name_with_reason", name=first_few(names), reason=reason) for reason, names in by_reason.items())
    return _line("summary_left_out", names="; ".join(map(str, groups)))


def bin_tables(result: BinTables) -> Iterator[RenderableType]:
    kind = "summary_target" if result.positive is None else "summary_target_positive"
    yield _line(kind, target=result.target, label=result.positive)
    forms = {"count": ",.0f", "share": ".1%", "rate": ".1%", "woe": ".3f", "iv": ".3f"}
    for column in result.columns:
        keys = [key for key in column.bins[0] if key in forms or key.startswith("rate_")]
        filled = [row for row in column.bins if row["count"]]
        rows = [[row["bin"], *(_figure(row[key], forms.get(key, ".1%")) for key in keys)] for row in filled]
        yield ""
        yield Text.assemble((printable(column.name), "bold"), f"  IV {column.iv:.3f}")
        yield _table(["bin", *keys], rows)
    if result.left_out:
        yield ""
        yield _left_out(result.left_out)
