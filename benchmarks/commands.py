"""Each command as a whole process, start-up included, against a script that does the same with the usual tools."""

import tempfile
from pathlib import Path

from benchmarks import tables
from benchmarks.harness import Comparison, duration
from benchmarks.processes import FOLDWISE, measure, python

TITLE = "Commands"
READ = "import pandas as pd, pickle; X = pd.read_csv({data!r}); y = X.pop('y')\n"
LOAD = READ + "model = pickle.load(open({pickled!r}, 'rb')); risk = model.predict_proba(X)[:, 1]\n"
SCRIPTS = {
    "fit": READ
    + """
from benchmarks.accuracy_peers import logistic
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold
for train, test in list(StratifiedKFold(5, shuffle=True).split(X, y))[:{splits}]:
    roc_auc_score(y[test], logistic(X.iloc[train], y[train]).predict_proba(X.iloc[test])[:, 1])
pickle.dump(logistic(X, y), open({pickled!r}, 'wb'))""",
    "predict": LOAD + "print(X.assign(probability=risk).to_csv(index=False))",
    "evaluate": LOAD
    + "from sklearn import metrics; metrics.roc_auc_score(y, risk); metrics.classification_report(y, risk > 0.3)",
    "bins": READ
    + """
from optbinning import BinningProcess
BinningProcess(list(X), categorical_variables=[c for c in X if c[0] == 'c']).fit(X, y).summary()""",
}
PEERS = {
    "fit": "pandas, LogisticRegressionCV in as many outer splits",
    "predict": "a pickled pipeline",
    "evaluate": "the same, with two reports",
    "bins": "pandas, optbinning",
}


def run():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        yardstick = python("import sklearn", runs=5).seconds
        yield Comparison("`--help`", "import sklearn", yardstick, measure(*FOLDWISE, "--help", runs=5).seconds)
        model, paths = folder / "run", {"data": str(folder / "table.csv"), "pickled": str(folder / "model.pickle")}
        for rows, splits in ((100, 5), (5000, 5), (500_000, 1)):
            frame, labels = tables.mixed(rows, 12, 4)
            frame.assign(y=labels).to_csv(paths["data"], index=False)
            ours = {
                "fit": ["fit", paths["data"], "--target", "y", "--out", model],
                "predict": ["predict", model, paths["data"]],
                "evaluate": ["evaluate", model, paths["data"], "--out", folder / "later"],
                "bins": ["bins", paths["data"], "--target", "y"],
            }
            runs = 3 if rows < 100_000 else 1
            for command, arguments in ours.items():
                seconds = measure(*FOLDWISE, *arguments, runs=runs).seconds
                peer = python(SCRIPTS[command].format(splits=splits, **paths), runs=runs).seconds
                yield Comparison(f"`{command}`, {rows:,} × 16", PEERS[command], peer, seconds)
            if rows == 5000:
                first, second = (
                    measure(*FOLDWISE, *ours["fit"], NUMBA_CACHE_DIR=str(folder / "cache")) for _ in range(2)
                )
        exports = {
            form: measure(*FOLDWISE, "export", model, "--to", form, "--out", folder / "out", runs=3)
            for form in ("sql", "pmml", "xlsx")
        }
    imports = (first.seconds - second.seconds) / yardstick
    yield {
        "The first `fit` after installing": duration(first.seconds),
        "The second": duration(second.seconds),
        "Difference, in imports of scikit-learn": f"{imports:.0f} (goal: 20 at most)",
        "Which say that they compile": ", ".join(str("Compiling" in one.messages) for one in (first, second)),
    }
    yield {f"`export --to {form}`": duration(usage.seconds) for form, usage in exports.items()}
