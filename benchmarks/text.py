"""Text columns against scikit-learn's TF-IDF with tuned logistic regression, on the same five folds."""

import time

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegressionCV
from sklearn.pipeline import make_pipeline

import foldwise as fw
from benchmarks import public_tables
from benchmarks.accuracy import cross_validated
from benchmarks.harness import Comparison

TITLE = "Text"
VECTORISERS = {
    "words": {},
    "characters 1-3": {"analyzer": "char", "ngram_range": (1, 3), "min_df": 2, "sublinear_tf": True},
    "characters 2-5 in words": {"analyzer": "char_wb", "ngram_range": (2, 5), "min_df": 2, "sublinear_tf": True},
}


def measured(fit, inputs, labels):
    start = time.perf_counter()
    return cross_validated(fit, inputs, labels)[0], (time.perf_counter() - start) / 5


def peer(settings):
    model = LogisticRegressionCV(
        Cs=[0.3, 1, 3, 10, 30, 100, 300, 1000],
        l1_ratios=(0,),
        scoring="neg_log_loss",
        n_jobs=2,
        use_legacy_attributes=False,
    )
    return make_pipeline(TfidfVectorizer(**settings), model).fit


def run():
    for file in ("sms_spam.tsv", "waimai_10k.csv"):
        frame, labels = public_tables.load(file)
        auc, seconds = measured(fw.Classifier(text=list(frame)).fit, frame, labels)
        runs = [(*measured(peer(settings), frame.iloc[:, 0], labels), name) for name, settings in VECTORISERS.items()]
        peer_auc, peer_seconds, name = max(runs)
        answers = f"test AUC {auc:.4f} against {peer_auc:.4f}" + (" **worse**" if auc < peer_auc - 0.002 else "")
        yield Comparison(file, f"the most accurate TF-IDF: {name}", peer_seconds, seconds, 1, answers)
