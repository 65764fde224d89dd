"""The threshold slider: a chart, and the text to show at each stop, so that the page's script calculates nothing."""

from dataclasses import dataclass

from foldwise.report.charts import share_axis
from foldwise.report.formats import amount, percent, probability
from foldwise.report.plot import Axis, Chart, Series, plot
from foldwise.study.result import Curves

_RARE = 0.05  # with a threshold below this, all that matters would be squeezed against the edge of a linear axis


@dataclass(frozen=True)
class Slider:
    chart: Chart
    stops: list[dict[str, str | float]]  # by rising threshold
    start: int  # the stop that flags the rows nearest to those that the model's threshold does


def slider(curve: Curves, chosen: float) -> Slider:
    thresholds = curve.threshold  # falling
    axis = Axis("Threshold", logarithmic=True) if chosen < _RARE else Axis("Threshold", includes=(0.0, 1.0))
    low, high = axis.place(thresholds[-1]), axis.place(thresholds[0])
    stops = [
        _stop(curve, at) | {"across": round((axis.place(threshold) - low) / (high - low or 1.0), 4)}
        for at, threshold in enumerate(thresholds)
    ]
    start = min(sum(threshold < chosen for threshold in thresholds), len(stops) - 1)
    lines = [
        Series("recall: share caught", thresholds, curve.recall),
        Series("precision: flags that are right", thresholds, curve.precision, "series-1"),
        Series("the model's threshold", (chosen, chosen), (0, 1), "guide"),
        Series("", [thresholds[-1 - start]] * 2, (0, 1), "marker"),
    ]
    caption = "A lower threshold catches more, and raises more false alarms."
    chart = plot("Precision and recall against the threshold", caption, axis, share_axis("Share"), lines)
    return Slider(chart, stops[::-1], start)


def _stop(curve: Curves, at: int) -> dict[str, str | float]:
    caught, alarms = curve.true_positives[at], curve.false_positives[at]
    counts = {"caught": caught, "missed": curve.positives - caught}
    counts |= {"alarms": alarms, "passed": curve.negatives - alarms}
    return {
        "threshold": probability(curve.threshold[at]),
        **{name: amount(count) for name, count in counts.items()},
        **{name: percent(getattr(curve, name)[at]) for name in ("recall", "precision", "flagged_share")},
    }
