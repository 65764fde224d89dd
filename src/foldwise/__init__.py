"""From a real table to a tuned, honestly measured, explainable classifier."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from foldwise.errors import FoldwiseError, FoldwiseWarning
from foldwise.version import __version__

if TYPE_CHECKING:
    from foldwise.api.fit import Study, fit
    from foldwise.estimators.binner import Binner
    from foldwise.estimators.classifier import Classifier
    from foldwise.estimators.encoder import Encoder
    from foldwise.estimators.logistic import LogisticRegression
    from foldwise.estimators.scaler import Scaler
    from foldwise.metrics.evaluation import evaluate
    from foldwise.scoring.predictor import Predictor, load

# Imported on first use, so that `--help` and scoring do not pay for Numba or scikit-learn.
_HOMES = {
    "Binner": "estimators.binner",
    "Classifier": "estimators.classifier",
    "Encoder": "estimators.encoder",
    "LogisticRegression": "estimators.logistic",
    "Predictor": "scoring.predictor",
    "Scaler": "estimators.scaler",
    "Study": "api.fit",
    "evaluate": "metrics.evaluation",
    "fit": "api.fit",
    "load": "scoring.predictor",
}

__all__ = [
    "Binner",
    "Classifier",
    "Encoder",
    "FoldwiseError",
    "FoldwiseWarning",
    "LogisticRegression",
    "Predictor",
    "Scaler",
    "Study",
    "__version__",
    "evaluate",
    "fit",
    "load",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'foldwise' has no attribute {name!r}")
    return getattr(import_module(f"foldwise.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
