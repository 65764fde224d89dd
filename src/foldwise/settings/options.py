"""Every option of a fit, declared once. The command line, Python keywords and a config file all end up here."""

import re
import tomllib
from collections.abc import Mapping
from os import PathLike, fspath
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

import msgspec
from msgspec import Meta

from foldwise.errors import FoldwiseError, check_choice
from foldwise.messages.message import Message
from foldwise.settings.columns import CategoricalTreatment, ColumnSettings, NumericTreatment, Trend
from foldwise.settings.declaration import EMPTY, Help, Option, Several, declared
from foldwise.settings.goal import parse_goal
from foldwise.settings.reading import ReadOptions

PenaltyName = Literal["l1", "l2", "elasticnet", "none"]
SolverName = Literal["auto", "liblinear", "lbfgs", "newton-cg", "sag", "saga"]
Challenger = Literal["sgd", "knn", "forest", "boosting"]
Positive = Annotated[float, Meta(gt=0)]
Fraction = Annotated[float, Meta(gt=0, lt=1)]
Proportion = Annotated[float, Meta(ge=0, le=1)]
BinCount = Annotated[int, Meta(ge=2, le=256)]
Count = Annotated[int, Meta(ge=1)]


class _WithTarget(ReadOptions, frozen=True):
    """The target is the only option that may be given by position."""

    target: Annotated[str | None, Help("Target", "COLUMN", "The column to predict.")] = None


class Options(_WithTarget, frozen=True, kw_only=True):
    positive: Annotated[
        bool | int | float | str | None,
        Help("Target", "LABEL", "The class to catch. Default: 1 (beside 0 or -1) or true, else the rarer class."),
    ] = None
    goal: Annotated[
        str | None,
        Help("Goal", "G", "f1 (default), accuracy, 'recall>=0.95', 'precision>=0.8' or cost=5. Keep the quotes."),
    ] = None
    confidence: Annotated[Fraction, Help("Goal", "P", "How sure a >= goal must be.")] = 0.9
    numeric: Annotated[
        Several[NumericTreatment],
        Help("Search", "A,B", "Treatments to try: zscore, minmax, width, quantile, chimerge, optimal, smooth."),
    ] = EMPTY
    categorical: Annotated[Several[CategoricalTreatment], Help("Search", "A,B", "Encodings: onehot, woe.")] = EMPTY
    bins: Annotated[Several[BinCount], Help("Search", "N,M", "Numbers of bins to try.")] = EMPTY
    penalty: Annotated[Several[PenaltyName], Help("Search", "A,B", "Penalties: l1, l2, elasticnet, none.")] = EMPTY
    l1_ratio: Annotated[Several[Proportion], Help("Search", "X,Y", "Elastic net's share of L1. Default: 0.5.")] = EMPTY
    C: Annotated[
        Several[Positive], Help("Search", "X,Y", "Inverse penalty strengths. Default: a range derived from the data.")
    ] = EMPTY
    solver: Annotated[
        Several[SolverName], Help("Search", "S", "auto (default), liblinear, lbfgs, newton-cg, sag or saga.")
    ] = EMPTY
    scoring: Annotated[str, Help("Search", "S", "The scikit-learn scorer that picks the winner.")] = "neg_log_loss"
    challenger: Annotated[
        Several[Challenger], Help("Search", "A,B", "Also rank sgd, knn, forest or boosting, for comparison only.")
    ] = EMPTY
    folds: Annotated[int, Meta(ge=2, le=50), Help("Splits", "K", "Folds of cross-validation.")] = 5
    holdout: Annotated[Fraction | None, Help("Splits", "SHARE", "Measure on this share of rows, such as 0.2.")] = None
    test: Annotated[str | None, Help("Splits", "FILE", "Measure on this table.")] = None
    group: Annotated[
        str | None,
        Help("Splits", "COLUMN", "Rows that share a value, such as a customer, stay on one side of every split."),
    ] = None
    time: Annotated[str | None, Help("Splits", "COLUMN", "Train on the past, test on the future.")] = None
    independent: Annotated[
        bool, Help("Splits", None, "New rows come from the same customers, lots and period, so shuffling is right.")
    ] = False
    seed: Annotated[int, Meta(ge=0, lt=2**32), Help("Splits", "N", "Decides the splits.")] = 0
    drop: Annotated[Several[str], Help("Columns", "A,B", "Columns to leave out.")] = EMPTY
    keep: Annotated[
        Several[str],
        Help("Columns", "A,B", "Columns that are known before the outcome, and stay whatever the checks say."),
    ] = EMPTY
    text: Annotated[Several[str], Help("Columns", "COLUMN", "Free text, to be used through TF-IDF.")] = EMPTY
    weight: Annotated[
        str | None,
        Help("Columns", "COLUMN", "Row weights: in bins, fit and metrics, 3 counts as three identical rows."),
    ] = None
    scorecard: Annotated[bool, Help("Scorecard", None, "Restrict the model to a table of whole points.")] = False
    base_score: Annotated[float, Meta(ge=-1e6, le=1e6), Help("Scorecard", "N", "The score at the base odds.")] = 600.0
    base_odds: Annotated[
        float, Meta(ge=1e-9, le=1e9), Help("Scorecard", "N", "Negatives to one positive at the base score.")
    ] = 50.0
    pdo: Annotated[float, Meta(ge=1, le=1e6), Help("Scorecard", "N", "Points that double the odds.")] = 20.0
    min_iv: Annotated[float, Meta(ge=0), Help("Scorecard", "X", "The least information value of a column.")] = 0.005
    max_correlation: Annotated[Proportion, Help("Scorecard", "X", "Drop the weaker of two columns this alike.")] = 0.95
    max_columns: Annotated[Count | None, Help("Scorecard", "N", "The most columns on the card.")] = None
    jobs: Annotated[int | None, Help("Machine", "N", "Threads. Default: every core.")] = None
    memory: Annotated[str | None, Help("Machine", "SIZE", "Stream a table that needs more, such as 2GB.")] = None
    cluster: Annotated[
        str | None,
        Help("Cluster", "ADDRESS", "Keep the table on this Dask scheduler's workers, or on local ones: local."),
    ] = None
    columns: dict[str, ColumnSettings] = msgspec.field(default_factory=dict)


OPTIONS = declared(Options)


def resolve(config: str | PathLike[str] | None = None, **given: Any) -> Options:
    """The options given, over those in the config file. None counts as not given."""
    stored = _read_config(Path(config)) if config is not None else {}
    given = {name: value for name, value in given.items() if value is not None}
    _check_keys(Message("an_option"), given, Options)
    stated = {name: _normalised(OPTIONS[name], value) for name, value in (stored | given).items() if name in OPTIONS}
    columns = column_settings(stored.get("columns", {})) | column_settings(given.get("columns", {}))
    try:
        options = msgspec.convert(stated | {"columns": columns}, Options, strict=False)
    except msgspec.ValidationError as error:
        raise FoldwiseError("invalid_option", **_name_and_problem(error)) from None
    if options.goal is not None:
        parse_goal(options.goal)
    if options.holdout and options.test:
        raise FoldwiseError("holdout_and_test")
    for name in stated:
        if OPTIONS[name].help.panel == "Scorecard" and name != "scorecard" and not options.scorecard:
            raise FoldwiseError("option_needs_scorecard", name=name)
    return options


def column_settings(given: Any) -> dict[str, ColumnSettings]:
    if not isinstance(given, Mapping) or not all(isinstance(item, Mapping | ColumnSettings) for item in given.values()):
        raise FoldwiseError("columns_not_tables")
    return {str(name): _checked_column(name, settings) for name, settings in given.items()}


def _checked_column(name: object, given: Mapping[str, Any] | ColumnSettings) -> ColumnSettings:
    if isinstance(given, ColumnSettings):
        return given
    _check_keys(Message("a_column_setting", column=name), given, ColumnSettings)
    treatments = get_args(NumericTreatment) + get_args(CategoricalTreatment)
    for key, choices in {"treatment": treatments, "trend": get_args(Trend)}.items():
        if given.get(key) is not None:
            check_choice(Message("a_setting_value", key=key, column=name), given[key], choices)
    try:
        plain = msgspec.to_builtins(dict(given), enc_hook=_plain, str_keys=True)
        return msgspec.convert(plain, ColumnSettings)
    except (msgspec.ValidationError, TypeError) as error:
        raise FoldwiseError("invalid_column_setting", column=name, **_name_and_problem(error)) from None


def _read_config(path: Path) -> dict[str, Any]:
    try:
        stored = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise FoldwiseError("config_unreadable", path=str(path), cause=error.strerror) from None
    except (tomllib.TOMLDecodeError, UnicodeError) as error:
        raise FoldwiseError("config_not_toml", path=str(path), cause=str(error)) from None
    stored = {key.replace("-", "_"): value for key, value in stored.items()}
    _check_keys(Message("a_config_key", path=str(path)), stored, Options)
    return stored


def _check_keys(what: Message, given: Mapping[str, Any], struct: type[msgspec.Struct]) -> None:
    for key in given:
        check_choice(what, key, struct.__struct_fields__)


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else fspath(value) if isinstance(value, PathLike) else value


def _normalised(option: Option, value: Any) -> Any:
    """One item where a list is due, a comma-separated list, NumPy values and numbers as names are all accepted."""
    value = _plain(value)
    if option.type == str | None and isinstance(value, int):
        return str(value)
    if option.type in (float, float | None) and isinstance(value, str):
        return _with_zero(value)
    if option.item_type is None:
        return value
    items = [_plain(item) for item in value] if isinstance(value, list | tuple | set | range) else [value]
    if option.item_type is str:  # a name may hold a comma, so names are split once the columns are known
        return [str(item) for item in items]
    items = [part.strip() for item in items for part in ("none" if item is None else str(item)).split(",")]
    if choices := get_args(option.item_type):
        what = Message("a_treatment", name=option.name) if option.name in ("numeric", "categorical") else option.name
        for item in items:
            check_choice(what, item, choices)
    return list(dict.fromkeys(map(_with_zero, items)))


def _with_zero(number: str) -> str:
    return f"0{number}" if number.startswith(".") else number


def _name_and_problem(error: Exception) -> dict[str, str]:
    """From msgspec's account of a value that it refused."""
    problem, _, place = str(error).replace("`", "").partition(" - at $.")
    return {"name": place.split("[")[0], "problem": problem[:1].lower() + problem[1:]}


def memory_bytes(size: str) -> int:
    form = re.fullmatch(r"(\d+\.?\d*)\s*([kmgt])i?b?", size.strip().lower())
    if not form:
        raise FoldwiseError("invalid_memory_limit", size=size)
    return int(float(form[1]) * 1000 ** (1 + "kmgt".index(form[2])))
