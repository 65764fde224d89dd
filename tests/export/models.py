"""Random models, the rows most likely to trip an export of each, and the check that an engine scored them rightly."""

import math
from dataclasses import dataclass
from itertools import pairwise, product

import numpy as np
from hypothesis import strategies as st

from foldwise.core.added import added_names
from foldwise.core.model import Model, decide
from foldwise.core.partition import Cross, Groups, Intervals
from foldwise.core.points import PointScale
from foldwise.core.table import Categories, Numbers, Table, level_text
from foldwise.core.terms import Line, Lookup
from foldwise.scoring.model_file import decode, encode

NAMES = ["age", "年龄 (岁)", "it's", 'say "hi"', "back`tick", "a\\b", "50%s", "a.b", "select", "value", "score", "{x}"]
WORDS = [
    "a",
    "A",
    "á",
    "北京",
    "O'Hara",
    '"',
    "\\",
    "a\\'b",
    "100%",
    "%_",
    "\\%",
    "-- ;",
    "${env:HOME}",
    "<&>",
    "🙂",
    "😀",
]
WORDS += ["x\r\n y", "NA", "007", "7", "v1.0", "v1", "1.", "1", "0", "-3", "1.5", "True", "False"]
# For each way to store a category column, the values that it may hold.
LEVELS = {
    "text": WORDS,
    "integer": [0, 1, -3, 10, 100, 12_000_000_000],
    "double": [0.0, 1.0, -3.0, 10.0, 1.5, 0.1, 0.0005, 12_000_000.0, 123_456_789.0],
    "boolean": [False, True],
}
RESPELLED = ["", "  ", " a ", "\ta\n", "\u3000北京\u00a0", "TRUE", "false ", "1.0", " -3.00", "0.0", "007.0", "1.50"]
RESPELLED += ["x\r\n\u00a0y", "\ufeffa\u200b"]
CLASSES = [(0, 1), (False, True), ("好", "it's \\ bad"), (0.1, 2.0), (1, 2, 3), ("a", "A", '坏"', "50%")]

# SQLite 3.40 misreads the first two of these.
AWKWARD = [0.002877, 0.022454, 0.72, 0.1 + 0.2, 0.0, -1.0, 1e-10, 2.0**53]
numbers = st.sampled_from(AWKWARD) | st.floats(-1e6, 1e6).map(lambda number: number + 0.0)


@dataclass
class Case:
    model: Model
    types: dict[str, str]  # how each column is stored: a key of LEVELS
    columns: dict[str, list]

    @property
    def rows(self):
        return list(zip(*self.columns.values(), strict=True))

    def check(self, scored):
        """`scored` holds a dict for each row, in order, with at least the added columns."""
        names = added_names(self.model)
        for model in (self.model, decode(encode(self.model))):
            table = self.table()
            expected = model.probabilities(table)
            shown = dict(zip(names.per_class, expected.T, strict=False))
            if names.probability:
                shown[names.probability] = expected[:, model.positive]
            for name, column in shown.items():
                np.testing.assert_allclose([row[name] for row in scored], column, rtol=0, atol=1e-9)
            if model.scale:
                assert [row[names.score] for row in scored] == model.scale.score(model.log_odds(table))[:, 0].tolist()
                assert all(isinstance(row[names.score], int) for row in scored)
            for row, probabilities in zip(scored, expected, strict=True):
                # Rounding may settle a near tie either way.
                nudged = probabilities * (
                    1 + 1e-12 * np.vstack([np.eye(len(probabilities)), -np.eye(len(probabilities))])
                )
                allowed = decide(nudged, model.positive, model.threshold)
                assert row[names.prediction] in [model.classes[position] for position in allowed]

    def table(self):
        columns = {}
        for name, kind in self.model.kinds.items():
            if kind == "numeric":
                values = np.array(self.columns[name], np.float64)
                columns[name] = Numbers(np.where(np.isfinite(values), values, np.nan))
            else:
                texts = list(map(level_text, self.columns[name]))
                levels = tuple(sorted(set(texts) - {None}))
                columns[name] = Categories(np.array([levels.index(t) if t else -1 for t in texts], np.int32), levels)
        return Table(columns, len(self.columns["id"]))


def make_case(model, types, values):
    """Each column cycles through its own values until the longest has shown all of its."""
    rows = max(map(len, values.values()), default=1)
    columns = {name: [cells[row % len(cells)] for row in range(rows)] for name, cells in values.items()}
    return Case(model, {"id": "integer", **types}, {"id": list(range(rows)), **columns})


def around(points):
    near = [
        value
        for point in points
        for value in (math.nextafter(point, -math.inf), point, math.nextafter(point, math.inf))
    ]
    return [*near, -0.0, None, math.nan, math.inf, -math.inf, -2e6, 2e6]


def missing_bins(bins):
    return st.none() | st.integers(0, bins - 1) if bins else st.none()


@st.composite
def numeric_columns(draw, name, weights, lines):
    cuts, special = (draw(st.lists(numbers, max_size=most, unique=True)) for most in (4, 2))
    partition = Intervals(
        cuts=tuple(sorted(cuts)), special=tuple(special), missing_to=draw(missing_bins(len(cuts) + 1))
    )
    terms, points = [Lookup((name,), partition, weights(partition.size))], cuts + special
    if lines and draw(st.booleans()):
        low, fill, high = sorted(draw(st.tuples(numbers, numbers, numbers)))
        limits = draw(st.sampled_from([(low, high), (low, None), (None, high), (None, None)]))
        terms = [*terms[: draw(st.integers(0, 1))], Line((name,), fill, weights() / max(high - low, 1), *limits)]
        points += [low, fill, high]
    return terms, "double", around(points)


@st.composite
def category_columns(draw, name, weights):
    stored = draw(st.sampled_from(["text", *LEVELS]))
    levels = [level_text(value) for value in draw(st.permutations(LEVELS[stored]))][draw(st.integers(0, 8)) :]
    size = draw(st.integers(1, 2))
    groups = tuple(tuple(levels[start : start + size]) for start in range(0, len(levels), size))
    partition = Groups(groups=groups, missing_to=draw(missing_bins(len(groups))))
    extra = {"text": RESPELLED, "double": [math.nan]}.get(stored, [])
    if stored == "text" and {"0", "1"} - set(levels) and {"True", "False"} & set(levels):
        # Where booleans are digits, a stray 1 is read as the level True.
        return [Lookup((name,), partition, weights(partition.size))], stored, [*levels, "unseen", "TRUE", None]
    return [Lookup((name,), partition, weights(partition.size))], stored, [*LEVELS[stored], *extra, None]


def pair_of(first, second, weights):
    cross = Cross(first.partition, second.partition)
    return Lookup(first.inputs + second.inputs, cross, weights(cross.size))


@st.composite
def cases(draw):
    classes = draw(st.sampled_from(CLASSES))
    binary = len(classes) == 2
    scorecard = binary and draw(st.booleans())
    random, spread = np.random.default_rng(draw(st.integers(0, 2**32))), draw(st.sampled_from([1, 1, 1, 2000]))

    def weights(*slots):
        return random.normal(0, spread, (*slots, 1 if binary else len(classes)))

    terms, types, values = [], {}, {}
    for name in draw(st.permutations(NAMES))[: draw(st.sampled_from([4, 2, 6, 1, 0]))]:
        kinds = numeric_columns(name, weights, lines=not scorecard) | category_columns(name, weights)
        column_terms, types[name], values[name] = draw(kinds)
        terms += column_terms
    lookups = [term for term in terms if isinstance(term, Lookup)]
    for first, second in list(pairwise(lookups))[: draw(st.integers(0, 2))]:
        terms.append(pair_of(first, second, weights))
    positive = draw(st.sampled_from([*range(len(classes)), *([] if binary else [None])]))
    model = Model(
        target="bad",
        classes=classes,
        positive=positive,
        link="logit" if binary else draw(st.sampled_from(["softmax", "ovr"])),
        threshold=None if positive is None else draw(st.floats(0.01, 0.99) | st.none()),
        intercept=weights(),
        terms=tuple(terms),
    )
    return make_case(model.as_scorecard(PointScale(700, 20, 30)) if scorecard else model, types, values)


def binary_model(*terms, intercept=0.0, **fields):
    defaults = {"target": "bad", "classes": (0, 1), "positive": 1, "link": "logit", "threshold": 0.5}
    return Model(intercept=np.array([intercept]), terms=terms, **defaults | fields)


def wide_case(width):
    random = np.random.default_rng(0)
    names = [f"x{number}" for number in range(width)]
    terms = [Lookup((name,), Intervals(cuts=(0.5,)), random.normal(0, 0.03, (3, 1))) for name in names]
    values = {name: [*random.random(3).tolist(), None] for name in names}
    return make_case(binary_model(*terms), dict.fromkeys(names, "double"), values)


def every_level_case():
    """Each way of storing categories, with every level in a slot of its own."""
    random, terms, values = np.random.default_rng(0), [], {}
    for stored, held in LEVELS.items():
        partition = Groups(groups=tuple((level_text(value),) for value in held))
        terms.append(Lookup((stored,), partition, random.normal(size=(partition.size, 1))))
        values[stored] = [*held, None, *{"text": RESPELLED, "double": [math.nan]}.get(stored, [])]
    return make_case(binary_model(*terms), dict(zip(LEVELS, LEVELS, strict=True)), values)


def every_pair_case(classes=(0, 1), scorecard=False):
    """Each order of numbers and categories as a pair, with a row in every cell and no term over a single input."""
    random, outputs = np.random.default_rng(0), 1 if len(classes) == 2 else len(classes)
    partitions = {
        "x": Intervals(cuts=(0.72,), special=(-999.0,)),
        "y": Intervals(cuts=(0.0, 1.0), missing_to=1),
        "city": Groups(groups=(("a", "北京"), ("1",))),
        "flag": Groups(groups=(("True",),), missing_to=0),
    }
    values = {
        "x": [0.72, math.nextafter(0.72, 1), -999.0, None],
        "y": [0.0, 1.0, 2.0, None],
        "city": [" a ", "1.0", "unseen", None],
        "flag": [True, False, None],
    }
    terms = []
    for inputs in [("x", "y"), ("x", "city"), ("city", "y"), ("city", "flag")]:
        cross = Cross(*map(partitions.get, inputs))
        terms.append(Lookup(inputs, cross, random.normal(size=(cross.size, outputs))))
    link = "logit" if outputs == 1 else "softmax"
    model = Model(target="bad", classes=classes, positive=1, link=link, intercept=np.zeros(outputs), terms=tuple(terms))
    types = {"x": "double", "y": "double", "city": "text", "flag": "boolean"}
    columns = dict(zip(values, zip(*product(*values.values()), strict=True), strict=True))
    return make_case(model.as_scorecard(PointScale()) if scorecard else model, types, columns)


def every_cut_case():
    """Awkward cuts, and a line whose distance from its centre can underflow."""
    partition = Intervals(cuts=tuple(sorted(AWKWARD)), special=(0.0, -999.0))
    terms = (
        Lookup(("x",), partition, np.linspace(-2, 2, partition.size)[:, None]),
        Line(("x",), 0.0, np.array([0.1]), -1, 1),
    )
    return make_case(binary_model(*terms), {"x": "double"}, {"x": around([*AWKWARD, -999.0])})
