"""The charts of a result."""

import math
from collections.abc import Iterator

from foldwise.report.formats import figure, quoted
from foldwise.report.plot import COLOURS, Axis, Chart, Series, plot
from foldwise.report.wording import score_name
from foldwise.study.result import Curves, Drift, Estimate, Result

_PATH_KEYS = ("numeric", "categorical", "bins", "penalty", "l1_ratio", "solver")
_MOST_PERIOD_LABELS = 5


def share_axis(name: str, top: float = 1.0) -> Axis:
    return Axis(name, lambda share: f"{100 * share:g}%", (0.0, top))


def curves(result: Result, estimate: Estimate) -> Iterator[Chart]:
    """For the positive class; where there is none, for each of the commonest classes against the rest."""
    ranked = [curve for curve in result.curves if curve.positives and curve.negatives]
    ranked = sorted(ranked, key=lambda curve: -curve.positives)[:COLOURS]
    if not ranked:
        return
    subject = "each class" if result.positive is None else f"the {quoted(result.positive)} rows"
    noun = "weight" if estimate.weighted else "rows"
    flagged, caught = share_axis(f"Share of all {noun} flagged"), share_axis("Caught (recall)")

    def lines(x: str, y: str, start: tuple[float, ...] = ()) -> list[Series]:
        return [
            Series(str(curve.label), [*start, *getattr(curve, x)], [*start, *getattr(curve, y)], f"series-{at}")
            for at, curve in enumerate(ranked)
        ]

    yield plot(
        f"ROC curve: AUC {figure(estimate.roc_auc.value)}",
        f"The share of {subject} that is caught as more false alarms are allowed. Nearer the top left is better.",
        share_axis(f"Other {noun} wrongly flagged"),
        caught,
        [*lines("false_positive_rate", "recall", (0.0,)), Series("chance", (0, 1), (0, 1), "guide")],
    )
    if result.positive is None:
        caption = "How many flags are right as more of a class is caught. Nearer the top right is better."
        yield plot("Precision and recall", caption, caught, share_axis("Precision"), lines("recall", "precision"))
    else:
        curve = ranked[0]
        others = Series("other rows", [0, *curve.flagged_share], [0, *curve.false_positive_rate], "series-1")
        yield plot(
            f"Separation: KS {figure(estimate.ks.value)}",
            "Rows are flagged from the highest probability down. KS is the widest gap between the two lines.",
            flagged,
            share_axis("Share of each kind flagged"),
            [*lines("flagged_share", "recall", (0.0,)), others],
        )
    yield plot(
        "Lift",
        f"How much better than a random pick the flagged rows are at finding {subject}.",
        flagged,
        Axis("Times the base rate", "{:g}×".format, (0.0,)),
        [*lines("flagged_share", "lift"), Series("chance", (0, 1), (1, 1), "guide")],
    )
    yield _calibration(ranked)


def _calibration(ranked: list[Curves]) -> Chart:
    lines, top = [], 0.0
    for at, curve in enumerate(ranked):
        predicted, observed = (
            [band.predicted for band in curve.calibration],
            [band.observed for band in curve.calibration],
        )
        lines.append(Series(str(curve.label), predicted, observed, f"series-{at}", dots=True))
        top = min(max(top, *predicted, *observed), 1.0)
    return plot(
        "Calibration",
        "On the dashed line, probabilities can be taken at face value: of rows given 30%, 30% turn out so.",
        share_axis("Predicted probability", top),
        share_axis("Observed rate", top),
        [*lines, Series("perfect", (0, top), (0, top), "guide")],
    )


def penalty_path(result: Result, scoring: str) -> Chart | None:
    """One line for each of the best candidates that were scored at more than one C."""
    name, sign = score_name(scoring)
    scored = [(row, row.C, sign * row.score) for row in result.leaderboard if row.C and row.score is not None]
    values = {key: {getattr(row, key) for row, _, _ in scored} for key in _PATH_KEYS}
    varied = [key for key in _PATH_KEYS if key in ("numeric", "penalty") or len(values[key]) > 1]
    paths: dict[str, list[tuple[float, float]]] = {}
    for row, C, score in scored:
        label = ", ".join(str(getattr(row, key)) for key in varied if getattr(row, key) is not None)
        paths.setdefault(label, []).append((C, score))
    best = [(label, sorted(path)) for label, path in paths.items() if len(path) > 1][:COLOURS]
    if not best:
        return None
    lines = [
        Series(label, [C for C, _ in path], [score for _, score in path], f"series-{at}", dots=True)
        for at, (label, path) in enumerate(best)
    ]
    lines += [Series("chosen", [C], [score], "ring", dots=True) for row, C, score in scored if row.chosen]
    return plot(
        "Score along the penalty path",
        f"A small C holds the model back; a large one fits noise. {'Higher' if sign > 0 else 'Lower'} is better.",
        Axis("C", logarithmic=True),
        Axis(name),
        lines,
    )


def periods(result: Result, drift: Drift) -> Iterator[Chart]:
    names = [period.period for period in drift.periods]
    if (last := len(names) - 1) < 1:
        return
    places = [at / last for at in range(len(names))]
    ticks = places[:: math.ceil(len(names) / _MOST_PERIOD_LABELS)]
    time = Axis(str(drift.time), lambda place: names[round(place * last)], ticks=ticks)
    shifts = Series("score", places, drift.score.psi_by_period, dots=True)
    yield plot(
        "Score drift by period",
        "A period with few rows has a higher PSI by chance alone.",
        time,
        Axis("PSI", includes=(0.0,)),
        [shifts, Series("shifted", (0, 1), (0.25, 0.25), "guide")],
    )
    if result.estimate:
        keys = ["accuracy"] if result.positive is None else ["recall", "precision", "rate"]
        lines = [
            Series(key, places, [getattr(period, key) for period in drift.periods], f"series-{at}", dots=True)
            for at, key in enumerate(keys)
        ]
        yield plot("Results by period", "On the rows that have a label.", time, share_axis("Share"), lines)
