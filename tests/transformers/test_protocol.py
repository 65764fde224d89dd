import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import config_context
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_val_score, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

import foldwise as fw

ESTIMATORS = [
    fw.Scaler(),
    fw.Scaler("minmax", feature_range=(-1, 1), clip=True),
    fw.Binner(),
    fw.Binner("width", output="onehot"),
    fw.Binner("quantile"),
    fw.Binner("chimerge", output="woe"),
    fw.Encoder(),
    fw.Encoder("label"),
    fw.Encoder("woe"),
]
pytestmark = pytest.mark.filterwarnings("ignore::foldwise.FoldwiseWarning")


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_check_estimator(estimator):
    results = estimator_checks.check_estimator(estimator, on_skip=None, on_fail=None)
    assert len(results) > 40
    assert {check["check_name"]: check["exception"] for check in results if check["status"] == "failed"} == {}


@pytest.mark.parametrize("estimator", [fw.Scaler(), fw.Binner(output="onehot"), fw.Encoder(columns=[0])], ids=repr)
@pytest.mark.parametrize(
    "check",
    [
        "check_dataframe_column_names_consistency",
        "check_get_feature_names_out_error",
        "check_transformer_get_feature_names_out",
        "check_transformer_get_feature_names_out_pandas",
        "check_set_output_transform",
        "check_set_output_transform_pandas",
        "check_set_output_transform_polars",
        "check_global_output_transform_pandas",
    ],
)
@pytest.mark.filterwarnings("ignore:X .* feature names")
def test_names_and_containers(estimator, check):
    getattr(estimator_checks, check)(type(estimator).__name__, estimator)


@pytest.mark.parametrize("library", [pd, pl])
def test_pipelines_and_searches(library):
    rng = np.random.default_rng(0)
    age, income, job = rng.normal(size=400), rng.normal(size=400), rng.choice(list("abc"), 400)
    y = np.where(age**2 + income + (job == "a") + rng.normal(size=400) > 2, "bad", "good")
    X = library.DataFrame({"age": age, "income": income, "job": job})
    steps = (fw.Binner(output="woe"), ["age"]), (fw.Scaler(), ["income"]), (fw.Encoder(), ["job"])
    model = make_pipeline(make_column_transformer(*steps), LogisticRegression())

    assert cross_val_score(model, X, y, cv=3, scoring="roc_auc").min() > 0.8
    assert (cross_val_predict(model, X, y, cv=3) == y).mean() == pytest.approx(
        cross_validate(model, X, y, cv=3)["test_score"].mean(), abs=0.001
    )
    search = GridSearchCV(model, {"columntransformer__binner__bins": [1, 5]}, cv=3).fit(X, y)
    assert search.best_params_ == {"columntransformer__binner__bins": 5}
    best = search.best_estimator_
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(best)).predict_proba(X), best.predict_proba(X))
    with config_context(transform_output=library.__name__):
        prepared = clone(best[0]).fit_transform(X, y)
    assert list(prepared.columns) == ["binner__age", "scaler__income", *(f"encoder__job_{job}" for job in "abc")]


def test_pandas_needs_no_pyarrow():
    script = """
import sys
sys.modules["pyarrow"] = None
import pandas as pd, foldwise as fw
X = pd.DataFrame({"n": pd.array([1, None, 3], "Int64"), "c": ["a", "b", None]})
print(fw.Encoder().set_output(transform="pandas").fit_transform(X).shape, len(fw.Binner().fit(X).table("c")),
      fw.Scaler().fit_transform(X[["n"]]).ravel().tolist())
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert done.stdout.strip() == "(3, 3) 4 [-1.0, nan, 1.0]"


def test_the_example_in_the_manual():
    page = (Path(__file__).parents[2] / "docs" / "transformers.md").read_text(encoding="utf-8")
    names = {}
    exec(page.split("```python")[1].split("```")[0], names)
    assert list(names["dummies"]) == ["age", "job_clerk"]
    assert f"# {', '.join(names['binner'].table('age'))}" in page
