"""The scorecard against optbinning's: accuracy on the same five folds, and the speed of scoring."""

import warnings

from sklearn.linear_model import LogisticRegression

import foldwise as fw
from benchmarks import accuracy_peers, public_tables, tables
from benchmarks.accuracy import cross_validated, kept
from benchmarks.harness import Comparison, timed

TITLE = "Scorecards and scoring"
FILES = ("germancredit.csv", "hmeq.csv", "taiwan_credit_default.csv.gz", "give_me_some_credit.csv.gz")


def ours(frame, labels):
    return fw.fit(
        frame.assign(y=labels), "y", scorecard=True, holdout=0.1
    ).model  # the holdout does not affect the model


def peer(frame, labels):
    from optbinning import BinningProcess, Scorecard

    binning = BinningProcess(list(frame), categorical_variables=list(frame.select_dtypes(exclude="number")))
    return Scorecard(binning, LogisticRegression(max_iter=1000)).fit(frame, labels, metric_missing="empirical")


def accuracy():
    rows = []
    for file in FILES:
        frame, labels = public_tables.load(file)
        rows.append((file, cross_validated(ours, frame, labels)[0], kept(file, "Scorecard", peer, frame, labels)[0]))
    rows.append(("**mean**", *(sum(row[at] for row in rows) / len(rows) for at in (1, 2))))
    for name, own, other in rows:
        yield {"Table": name, "foldwise's card, test AUC": f"{own:.4f}", "optbinning's Scorecard": f"{other:.4f}"}


def scoring():
    frame, labels = tables.mixed(1_000_000, 15, 5)
    known, known_labels = frame[:30_000], labels[:30_000]
    pipeline, row = accuracy_peers.optbinning(known, known_labels), frame[:1]
    one_peer, _ = timed(lambda: pipeline.predict_proba(row), most=200)
    batch_peer, _ = timed(lambda: pipeline.predict_proba(frame))
    record = row.to_dict("records")[0]
    for name, model in (
        ("scorecard", ours(known, known_labels)),
        ("default model", fw.Classifier().fit(known, known_labels).model_),
    ):
        seconds, _ = timed(lambda model=model: model.predict_one(record), most=2000)
        yield Comparison(f"`predict_one`, 20 columns, {name}", "optbinning pipeline", one_peer, seconds, 100)
        seconds, _ = timed(lambda model=model: model.predict_proba(frame))
        yield Comparison(f"1,000,000 rows, {name}", "optbinning pipeline", batch_peer, seconds, 10)


def report():
    frame, labels = public_tables.load("taiwan_credit_default.csv.gz")
    fit_seconds, study = timed(lambda: fw.fit(frame.assign(y=labels), "y"))
    seconds, _ = timed(study.report)
    yield {
        "Report": "Taiwan credit",
        "Added to the default `fit`": f"{seconds / fit_seconds:.0%}",
        "Goal": "25% at most",
    }


def run():
    with warnings.catch_warnings(action="ignore"):
        for part in (accuracy, scoring, report):
            yield from part()
