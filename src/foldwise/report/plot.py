"""Lines on two axes, drawn by leather as inline SVG. The style sheet colours them, and the page adds the legend."""

import decimal
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any
from xml.etree import ElementTree

import leather
from markupsafe import Markup

COLOURS = 8  # the style sheet defines --series-0 to --series-7
_WIDTH, _HEIGHT = 460, 320
_SMALLEST = 1e-12  # on a logarithmic axis
_NARROWEST = 1e-6  # a narrower range is one value, and gets room around it
_SHORT_COORDINATES = decimal.Context(prec=5)  # leather projects in Decimal, and writes every digit


@dataclass(frozen=True)
class Series:
    name: str  # empty keeps it out of the legend
    x: Sequence[float | None]
    y: Sequence[float | None]
    style: str = "series-0"  # a class in the style sheet
    dots: bool = False


@dataclass(frozen=True)
class Axis:
    name: str
    label: Callable[[float], str] = "{:g}".format
    includes: tuple[float, ...] = ()  # besides the data
    logarithmic: bool = False
    ticks: Sequence[float] = ()

    def place(self, value: float) -> float:
        return math.log10(max(value, _SMALLEST)) if self.logarithmic else value


@dataclass(frozen=True)
class Chart:
    title: str
    caption: str
    svg: Markup
    legend: list[Series]


class _Line(leather.Shape):
    """leather's line and dots under one class name. Its own legend is left out, as it mismeasures Chinese."""

    def __init__(self, series: Series) -> None:
        self._style, self._shapes = series.style, [leather.Line("currentColor")]
        if series.dots:
            self._shapes.append(leather.Dots("currentColor"))

    def validate_series(self, series: leather.Series) -> None:
        self._shapes[0].validate_series(series)

    def to_svg(self, *layout: Any) -> ElementTree.Element:
        group = ElementTree.Element("g", {"class": self._style})
        group.extend(shape.to_svg(*layout) for shape in self._shapes)
        return group

    def legend_to_svg(self, *layout: Any) -> list[Any]:
        return []


def plot(title: str, caption: str, x: Axis, y: Axis, lines: Iterable[Series]) -> Chart:
    chart, points, legend = leather.Chart(), [], []
    for line in lines:
        pairs = zip(line.x, line.y, strict=True)
        if defined := [(x.place(a), y.place(b)) for a, b in pairs if a is not None and b is not None]:
            chart.add_series(leather.Series(defined), _Line(line))
            points += defined
            legend += [line] if line.name else []
    across, up = zip(*points, strict=True)
    (x_scale, x_axis), (y_scale, y_axis) = _scale_and_axis(x, across), _scale_and_axis(y, up)
    chart.set_x_scale(x_scale)
    chart.set_y_scale(y_scale)
    chart.set_x_axis(x_axis)
    chart.set_y_axis(y_axis)
    root = ElementTree.Element("svg", {"viewBox": f"0 0 {_WIDTH} {_HEIGHT}", "role": "img", "aria-label": title})
    with decimal.localcontext(_SHORT_COORDINATES):
        root.append(chart.to_svg_group(_WIDTH, _HEIGHT))
    return Chart(title, caption, Markup(ElementTree.tostring(root, encoding="unicode")), legend)


def _scale_and_axis(axis: Axis, places: Sequence[float]) -> tuple[leather.Linear, leather.Axis]:
    low, high = min([*places, *axis.includes]), max([*places, *axis.includes])
    if high - low < _NARROWEST:
        low, high = low - 1, high + 1
    if not axis.logarithmic:
        return leather.Linear(low, high), leather.Axis(axis.ticks, lambda tick, *_: axis.label(float(tick)), axis.name)
    # leather has no logarithmic scale, so exponents are drawn and labelled as powers of ten.
    low, high = math.floor(low), math.ceil(high)
    powers = range(high, low - 1, -math.ceil((high - low) / 5))
    return leather.Linear(low, high), leather.Axis(powers, lambda power, *_: axis.label(10.0**power), axis.name)
