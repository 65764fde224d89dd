"""The candidates of a search, from an explicit grid or from the defaults."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import product
from numbers import Real
from typing import Any, get_args

from foldwise.errors import FoldwiseError, check_choice
from foldwise.messages.message import Message
from foldwise.prepare.binning.rule import BinRule
from foldwise.prepare.recipe import Recipe
from foldwise.settings.columns import CategoricalTreatment, NumericTreatment
from foldwise.settings.options import Options, PenaltyName, SolverName

_PREPARATION_KEYS = ("numeric", "categorical", "bins")
_REGRESSION_KEYS = ("penalty", "l1_ratio", "C", "solver")
_SOLVERS_OF = {
    "l1": ("auto", "liblinear", "saga"),
    "l2": get_args(SolverName),
    "elasticnet": ("auto", "saga"),
    "none": ("auto", "lbfgs", "newton-cg", "sag", "saga"),
}
_DEFAULT_NUMERIC = ("zscore", "minmax", "width", "quantile", "chimerge", "optimal")


@dataclass(frozen=True)
class Regression:
    penalty: PenaltyName = "l2"
    l1_ratio: float = 0.0
    solver: SolverName = "auto"

    @property
    def conflict(self) -> Message | None:
        solvers: Sequence[Any] = _SOLVERS_OF[self.penalty]
        if self.solver in solvers:
            return None
        choices = reduce(lambda listed, solver: Message("this_or_that", this=listed, that=solver), solvers)
        return Message("solver_lacks_penalty", solver=self.solver, penalty=self.penalty, choices=choices)


def regression(penalty: str | None = "l2", l1_ratio: float | None = None, solver: str = "auto") -> Regression:
    """`l1_ratio` counts only for the elastic net."""
    penalty = penalty or "none"
    check_choice("penalty", penalty, get_args(PenaltyName))
    check_choice("solver", solver, get_args(SolverName))
    if l1_ratio is not None and not (isinstance(l1_ratio, Real) and 0 <= float(l1_ratio) <= 1):
        raise FoldwiseError("bad_l1_ratio", given=l1_ratio)
    ratio = {"l1": 1.0, "elasticnet": 0.5 if l1_ratio is None else float(l1_ratio)}.get(penalty, 0.0)
    return Regression(penalty, ratio, solver)  # type: ignore[arg-type]


def checked_C(C: Any) -> float:
    if isinstance(C, bool) or not isinstance(C, Real) or not float(C) > 0:
        raise FoldwiseError("bad_c", given=C)
    return float(C)


@dataclass(frozen=True, eq=False)
class Candidate:
    stated: dict[str, Any]  # as the user would write it
    recipe: Recipe
    model: Any  # a Regression, or an unfitted scikit-learn classifier
    C: float | None = None  # None leaves a regression's range to the data
    challenger: str | None = None  # set where the candidate is ranked but cannot win
    is_extra: bool = False  # an L1 default, which is left out where it would be slow


@dataclass(frozen=True, eq=False)
class Grid:
    candidates: list[Candidate] = field(default_factory=list)
    is_default: bool = False  # in the default grid, clear losers are dropped after one fold


def explicit_grid(grid: Any, estimator: Any = None, scorecard: bool = False) -> Grid:
    """Every combination, in the order of scikit-learn's ParameterGrid."""
    parts = [grid] if isinstance(grid, Mapping) else grid
    if not (isinstance(parts, Sequence) and parts and all(isinstance(part, Mapping) for part in parts)):
        raise FoldwiseError("bad_grid")
    candidates = []
    for part in parts:
        keys = sorted(part)
        for values in product(*(_as_list(key, part[key]) for key in keys)):
            candidates.append(_candidate(dict(zip(keys, values, strict=True)), estimator, scorecard))
    return Grid(candidates)


def grid_for(options: Options) -> Grid:
    """What the user listed, with the defaults for whatever they did not."""
    card = options.scorecard
    is_built_in = set(options.solver) <= {"auto"}
    if card and not is_built_in:
        raise FoldwiseError("card_needs_built_in")
    optional = {key: values for key in ("bins", "C", "solver") if (values := getattr(options, key))}
    parts = []
    for numeric in options.numeric or (("optimal",) if card else ("smooth",) * is_built_in + _DEFAULT_NUMERIC):
        encodings = ("onehot", "woe") if card else "woe" if numeric in ("chimerge", "optimal") else "onehot"
        usual = ("l2", "l1") if numeric == "zscore" and is_built_in else ("l2",)
        if not options.penalty and options.l1_ratio:
            usual = ("elasticnet",)
        for penalty in options.penalty or usual:
            part = {"numeric": numeric, "penalty": penalty, **optional}
            part["categorical"] = options.categorical or encodings
            if penalty == "elasticnet":
                part["l1_ratio"] = options.l1_ratio or 0.5
            if penalty == "none":
                part.pop("C", None)
            if numeric in ("zscore", "minmax", "none"):
                part.pop("bins", None)
            parts.append(part)
    candidates = explicit_grid(parts, scorecard=card).candidates
    if not options.penalty:
        candidates = [replace(candidate, is_extra=candidate.model.penalty == "l1") for candidate in candidates]
    return Grid(candidates, is_default=not (options.numeric or card))


def _as_list(key: str, values: Any) -> list[Any]:
    listed = list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    if not listed:
        raise FoldwiseError("empty_grid_key", key=key)
    return listed


def _candidate(stated: dict[str, Any], estimator: Any, scorecard: bool) -> Candidate:
    model_keys = _REGRESSION_KEYS if estimator is None else tuple(estimator.get_params())
    for key in stated:
        check_choice(Message("grid_key"), key, _PREPARATION_KEYS + model_keys)
    numeric: Any
    numeric, categorical = stated.get("numeric", "zscore") or "none", stated.get("categorical", "onehot")
    check_choice(Message("numeric_treatment"), numeric, get_args(NumericTreatment))
    check_choice(Message("category_treatment"), categorical, get_args(CategoricalTreatment))
    bins = BinRule(bins=stated.get("bins")).bins  # checks the range
    recipe = Recipe(numeric, categorical, None if bins is None else int(bins), scorecard)
    params = {key: value for key, value in stated.items() if key not in _PREPARATION_KEYS}
    if estimator is not None:
        from sklearn.base import clone

        return Candidate(stated, recipe, clone(estimator).set_params(**params))
    C = checked_C(params.pop("C")) if "C" in params else None
    model = regression(**params)
    return Candidate(stated, recipe, model, float("inf") if model.penalty == "none" else C)
