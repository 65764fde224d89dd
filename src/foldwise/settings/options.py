"""Every option of a fit. The command line, Python keywords and a config file all end up here."""

import re
import tomllib
from collections.abc import Mapping
from os import PathLike, fspath
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

import msgspec

from foldwise.errors import FoldwiseError, check_choice
from foldwise.messages.message import suggestion
from foldwise.settings.columns import CategoricalTreatment, ColumnSettings, NumericTreatment, Trend
from foldwise.settings.goal import parse_goal
from foldwise.settings.reading import ReadOptions

PenaltyName = Literal["l1", "l2", "elasticnet", "none"]
SolverName = Literal["auto", "liblinear", "lbfgs", "newton-cg", "sag", "saga"]
Challenger = Literal["sgd", "knn", "forest", "boosting"]
Positive = Annotated[float, msgspec.Meta(gt=0)]
Fraction = Annotated[float, msgspec.Meta(gt=0, lt=1)]
Proportion = Annotated[float, msgspec.Meta(ge=0, le=1)]


class Options(ReadOptions, frozen=True, kw_only=True):
    target: str | None = None
    positive: bool | int | float | str | None = None
    goal: str | None = None  # f1, where there is a positive class
    confidence: Fraction = 0.9
    numeric: tuple[NumericTreatment, ...] = ()
    categorical: tuple[CategoricalTreatment, ...] = ()
    bins: tuple[Annotated[int, msgspec.Meta(ge=2, le=256)], ...] = ()
    penalty: tuple[PenaltyName, ...] = ()
    l1_ratio: tuple[Proportion, ...] = ()
    C: tuple[Positive, ...] = ()
    solver: tuple[SolverName, ...] = ()
    scoring: str = "neg_log_loss"
    challenger: tuple[Challenger, ...] = ()
    folds: Annotated[int, msgspec.Meta(ge=2, le=50)] = 5
    holdout: Fraction | None = None
    test: str | None = None
    group: str | None = None
    time: str | None = None
    independent: bool = False
    keep: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()
    text: tuple[str, ...] = ()
    weight: str | None = None
    scorecard: bool = False
    base_score: Annotated[float, msgspec.Meta(ge=-1e6, le=1e6)] = 600.0
    base_odds: Annotated[float, msgspec.Meta(ge=1e-9, le=1e9)] = 50.0
    pdo: Annotated[float, msgspec.Meta(ge=1, le=1e6)] = 20.0
    min_iv: Annotated[float, msgspec.Meta(ge=0)] = 0.005
    max_correlation: Proportion = 0.95
    max_columns: Annotated[int, msgspec.Meta(ge=1)] | None = None
    seed: Annotated[int, msgspec.Meta(ge=0, lt=2**32)] = 0
    jobs: int | None = None
    memory: str | None = None
    cluster: str | None = None
    columns: dict[str, ColumnSettings] = msgspec.field(default_factory=dict)


_CHOICES = {"numeric": NumericTreatment, "categorical": CategoricalTreatment, "penalty": PenaltyName}
_CHOICES |= {"solver": SolverName, "challenger": Challenger}
_LISTS = (*_CHOICES, "bins", "l1_ratio", "C")
_NAME_LISTS = ("drop", "keep", "text", "na")  # split at commas later, as a name may hold one
_NAMES = ("target", "group", "time", "weight", "sheet", "memory")
_FRACTIONS = ("confidence", "holdout", "min_iv", "max_correlation", "base_odds")
_CARD = ("base_score", "base_odds", "pdo", "min_iv", "max_correlation", "max_columns")


def resolve(config: str | PathLike[str] | None = None, **given: Any) -> Options:
    """The options given, over those in the config file. None counts as not given."""
    stored = _read_config(Path(config)) if config is not None else {}
    given = {name: value for name, value in given.items() if value is not None}
    _check_keys("option", given, Options)
    stated = {name: _normal(name, value) for name, value in (stored | given).items()}
    stated["columns"] = column_settings(stored.get("columns", {})) | column_settings(given.get("columns", {}))
    try:
        options = msgspec.convert(stated, Options, strict=False)
    except msgspec.ValidationError as error:
        raise FoldwiseError(_explained(error, "The option")) from None
    if options.goal is not None:
        parse_goal(options.goal)
    if options.holdout and options.test:
        raise FoldwiseError("Give either a holdout share or a test file, not both.")
    if (unused := [name for name in _CARD if name in stated]) and not options.scorecard:
        raise FoldwiseError(f"The option {unused[0]} is for scorecards; add --scorecard.")
    return options


def column_settings(given: Any) -> dict[str, ColumnSettings]:
    if not isinstance(given, Mapping) or not all(isinstance(one, Mapping | ColumnSettings) for one in given.values()):
        raise FoldwiseError(
            "columns holds a table of settings for each column, such as [columns.age] with cuts = [30]."
        )
    return {str(name): _one_column(name, one) for name, one in given.items()}


def _one_column(name: object, given: Mapping[str, Any] | ColumnSettings) -> ColumnSettings:
    if isinstance(given, ColumnSettings):
        return given
    _check_keys(f"setting for column {name!r}:", given, ColumnSettings)
    for key, choices in (
        ("treatment", get_args(NumericTreatment) + get_args(CategoricalTreatment)),
        ("trend", get_args(Trend)),
    ):
        if given.get(key) is not None:
            check_choice(f"{key} for column {name!r}:", given[key], choices)
    try:
        plain = msgspec.to_builtins(dict(given), enc_hook=_plain, str_keys=True)
        return msgspec.convert(plain, ColumnSettings)
    except (msgspec.ValidationError, TypeError) as error:
        raise FoldwiseError(_explained(error, f"For column {name!r}, the setting")) from None


def _read_config(path: Path) -> dict[str, Any]:
    try:
        stored = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise FoldwiseError(f"Cannot read the config file {path} ({error.strerror}); check the path.") from None
    except (tomllib.TOMLDecodeError, UnicodeError) as error:
        raise FoldwiseError(f"The config file {path} is not TOML in UTF-8 ({error}); mend it.") from None
    stored = {key.replace("-", "_"): value for key, value in stored.items()}
    _check_keys(f"key in {path}:", stored, Options)
    return stored


def _check_keys(what: str, given: Mapping[str, Any], schema: type[msgspec.Struct]) -> None:
    for key in given:
        if key not in schema.__struct_fields__:
            raise FoldwiseError(f"Unknown {what} {key!r}; {suggestion(key, schema.__struct_fields__)}")


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else fspath(value) if isinstance(value, PathLike) else value


def _normal(name: str, value: Any) -> Any:
    """One item where a list is due, a comma-separated list, NumPy values and numbers as names are all accepted."""
    value = _plain(value)
    if name in _NAMES and isinstance(value, int):
        return str(value)
    if name in _FRACTIONS and isinstance(value, str):
        return _with_zero(value)
    if name not in _LISTS + _NAME_LISTS:
        return value
    items = [_plain(item) for item in value] if isinstance(value, list | tuple | set | range) else [value]
    if name in _NAME_LISTS:
        return [str(item) for item in items]
    items = [part.strip() for item in items for part in ("none" if item is None else str(item)).split(",")]
    if name in _CHOICES:
        for item in items:
            check_choice(
                name if name not in ("numeric", "categorical") else f"{name} treatment", item, get_args(_CHOICES[name])
            )
    return list(dict.fromkeys(map(_with_zero, items)))


def _with_zero(number: str) -> str:
    return f"0{number}" if number.startswith(".") else number


def _explained(error: Exception, subject: str) -> str:
    problem, _, place = str(error).replace("`", "").partition(" - at $.")
    return f"{subject} {place.split('[')[0]} is not valid: {problem[:1].lower()}{problem[1:]}."


def memory_bytes(size: str) -> int:
    form = re.fullmatch(r"(\d+\.?\d*)\s*([kmgt])i?b?", size.strip().lower())
    if not form:
        raise FoldwiseError(f"Cannot read the memory limit {size!r}; write it as 2GB or 500MB.")
    return int(float(form[1]) * 1000 ** (1 + "kmgt".index(form[2])))
