"""LogisticRegression and Classifier as scikit-learn estimators."""

import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_val_score, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import foldwise as fw
from tests.tables import loans


@parametrize_with_checks([fw.LogisticRegression(), fw.LogisticRegression("l1", multiclass="ovr"), fw.Classifier()])
@pytest.mark.filterwarnings("ignore")
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("last", "grid"),
    [(fw.LogisticRegression(), {"C": [0.1, 1]}), (fw.Classifier({"C": [0.1, 1]}), {"goal": [None, "f1"]})],
)
def test_they_work_inside_scikit_learns_tools(last, grid):
    frame = loans(1000).dropna()
    X, y = frame.drop(columns="bad"), frame["bad"]
    parts = [
        ("scale", fw.Scaler(), ["income"]),
        ("bin", fw.Binner(output="woe"), ["age"]),
        ("code", fw.Encoder(), ["job"]),
    ]
    pipeline = make_pipeline(ColumnTransformer(parts), last).set_output(transform="pandas")
    scores = cross_val_score(pipeline, X, y, scoring="roc_auc")
    assert scores.mean() > 0.7
    np.testing.assert_array_equal(cross_validate(clone(pipeline), X, y, scoring="roc_auc")["test_score"], scores)
    assert cross_val_predict(pipeline, X, y, method="predict_proba").shape == (len(y), 2)
    search = GridSearchCV(pipeline, {f"{pipeline.steps[-1][0]}__{key}": values for key, values in grid.items()}).fit(
        X, y
    )
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(search)).predict_proba(X), search.predict_proba(X))
