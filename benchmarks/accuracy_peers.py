"""The tools that foldwise's accuracy is compared with. Each takes a training frame and returns a fitted classifier."""

import numpy as np
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegressionCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler


def _kinds(frame):
    numeric = list(frame.select_dtypes("number"))
    return numeric, [name for name in frame if name not in numeric]


def _tuned_regression():
    return LogisticRegressionCV(
        Cs=np.logspace(-3, 2, 11), l1_ratios=(0,), scoring="neg_log_loss", max_iter=2000, use_legacy_attributes=False
    )


def logistic(frame, labels):
    numeric, categorical = _kinds(frame)
    steps = ColumnTransformer(
        [
            ("numbers", make_pipeline(SimpleImputer(add_indicator=True), StandardScaler()), numeric),
            ("levels", OneHotEncoder(handle_unknown="ignore"), categorical),
        ]
    )
    return make_pipeline(steps, _tuned_regression()).fit(frame, labels)


def optbinning(frame, labels):
    from optbinning import BinningProcess

    names = list(frame)
    binning = BinningProcess(
        names,
        categorical_variables=_kinds(frame)[1],
        binning_transform_params={name: {"metric_missing": "empirical"} for name in names},
    )
    return make_pipeline(binning, _tuned_regression()).fit(frame, labels)


def ebm(frame, labels):
    from interpret.glassbox import ExplainableBoostingClassifier

    return ExplainableBoostingClassifier(interactions=0, n_jobs=2).fit(frame, labels)


def boosting(frame, labels):
    categorical = _kinds(frame)[1]
    codes = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=np.nan, max_categories=250)
    steps = ColumnTransformer([("levels", codes, categorical)], remainder="passthrough")
    trees = HistGradientBoostingClassifier(categorical_features=list(range(len(categorical))) or None, random_state=0)
    return make_pipeline(steps, trees).fit(frame, labels)


PEERS = {"EBM": ebm, "scikit-learn": logistic, "optbinning": optbinning, "boosting": boosting}
