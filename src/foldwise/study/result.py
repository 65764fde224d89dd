"""What `fit` and `evaluate` find, as one typed value. Its fields are the keys of result.json.

A number that is undefined is None, and so is a part that the command does not produce.
"""

import math
from typing import Any, Literal

from msgspec import Struct, field

from foldwise.core.table import Kind, Label
from foldwise.data.inference.reasons import Reason
from foldwise.messages.message import Message
from foldwise.prepare.binning.table import BinRow

Figure = float | None

NO_MESSAGE = Message("as_written", text="")


class Metric(Struct):
    value: Figure
    low: Figure
    high: Figure

    def in_words(self) -> Message:
        if self.value is None or math.isnan(self.value):
            return Message("undefined_value")
        return Message("value_in_range", value=self.value, low=self.low, high=self.high)


class Estimate(Struct, kw_only=True):
    method: Literal["nested", "holdout", "test file"]
    splits: int
    rows: int
    weighted: bool = False
    roc_auc: Metric
    log_loss: Metric
    accuracy: Metric
    precision: Metric
    recall: Metric
    f1: Metric
    average_precision: Metric
    ks: Metric
    base_log_loss: float
    roc_auc_error_bound: Figure = None  # where scores were counted in a histogram
    split: Message | None = None
    if_independent: Figure = None


class Decision(Struct):
    """The threshold, and whether it serves its goal."""

    value: Figure
    goal: str | None
    confidence: Figure = None
    met: bool | None = None
    promised: Figure = None
    positives_needed: int | None = None
    message: Message = NO_MESSAGE
    flagged_share: Figure = None
    verdict: Literal["holds", "unclear", "fails"] | None = None


class Finding(Struct):
    kind: str
    column: str | None
    message: Message


class Weights(Struct):
    column: str
    are_counts: bool
    class_totals: list[int | float]


class ClassSummary(Struct):
    label: Label = field(name="class")
    support: float
    precision: Figure
    recall: Figure
    f1: Figure


class CalibrationBand(Struct):
    rows: float
    predicted: float
    observed: float


class Curves(Struct):
    """One class against the rest, at falling thresholds."""

    label: Label = field(name="class")
    threshold: list[float]
    true_positives: list[float]
    false_positives: list[float]
    precision: list[Figure]
    recall: list[Figure]
    false_positive_rate: list[Figure]
    flagged_share: list[Figure]
    lift: list[Figure]
    positives: float
    negatives: float
    calibration: list[CalibrationBand]


class Chosen(Struct, kw_only=True, omit_defaults=True):
    model: str
    numeric: str
    categorical: str
    bins: int | None = None
    penalty: str
    l1_ratio: Figure = None
    C: Figure
    solver: str


class LeaderboardRow(Struct):
    rank: int | None
    model: str
    numeric: str
    categorical: str
    bins: int | None
    penalty: str | None
    l1_ratio: Figure
    C: Figure
    solver: str | None
    score: Figure
    score_std: Figure
    coefficients: Figure
    chosen: bool
    tied: bool
    status: Literal["scored", "dropped", "skipped", "failed"]
    note: Message | None


class TokenWeight(Struct):
    token: str
    weight: float


class ColumnSummary(Struct, omit_defaults=True):
    name: str
    kind: Kind
    used: bool  # it was offered to the search
    reason: Reason | None
    in_model: bool  # the chosen model gives it weight
    importance: float
    iv: Figure = None
    bins: list[BinRow] | None = None
    tokens: list[list[TokenWeight]] | None = None  # for each output


class Coefficient(Struct):
    column: str
    coefficient: Figure
    standard_error: Figure
    p_value: Figure
    vif: Figure


class CoefficientTable(Struct):
    rows: list[Coefficient]
    caveat: Message


class BinShares(Struct):
    bin: str
    expected: float
    observed: float


class Shift(Struct):
    name: str | None  # None is the model's score
    psi: float
    psi_by_chance: float
    psi_by_period: list[Figure]
    unseen_rows: Figure
    bins: list[BinShares]


class Period(Struct):
    period: str
    rows: float
    accuracy: Figure
    rate: Figure = None
    precision: Figure = None
    recall: Figure = None


class Drift(Struct):
    score: Shift
    columns: list[Shift]
    time: str | None
    periods: list[Period]


class Provenance(Struct):
    files: list[str]
    sha256: str


class Result(Struct, kw_only=True):
    target: str
    classes: list[Label]
    positive: Label | None
    rows: int
    class_rows: list[int]
    weights: Weights | None = None
    unlabelled_rows: int
    made_up_rows: int = 0
    chosen: Chosen | None = None
    threshold: Decision
    estimate: Estimate | None = None
    confusion: list[list[float]] = []
    per_class: list[ClassSummary] = []
    curves: list[Curves] = []
    price: Message | None = None
    fit_estimate: dict[str, Metric] | None = None
    training_share: Figure = None
    drift: Drift | None = None
    findings: list[Finding] = []
    scoring: str | None = None
    folds: int | None = None
    leaderboard: list[LeaderboardRow] = []
    columns: list[ColumnSummary] = []
    coefficients: CoefficientTable | None = None
    data: Provenance
    notes: list[Message]
    settings: dict[str, Any] = {}  # the options that were given, by name
    versions: dict[str, str]

    @property
    def leaks(self) -> list[str]:
        """The columns that seem to record the outcome, and were left out."""
        return [column.name for column in self.columns if column.reason == Reason.LEAK]

    @property
    def never_found(self) -> list[Label]:
        return [row.label for row in self.per_class if row.recall == 0]

    @property
    def is_weighted(self) -> bool:
        """Whether the table's counts are sums of weights. Those of a table of counts are rows."""
        return self.weights is not None and not self.weights.are_counts
