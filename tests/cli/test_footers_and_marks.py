"""Files that are scored or measured, saved otherwise than the training file."""

import json

import pytest

from tests.cli.running import QUICK, run
from tests.tables import loans

FRAME = loans(300)[["income", "age", "job", "bad"]].dropna()


def fit(tmp_path, *options, **writing):
    FRAME.assign(income=FRAME["income"] + 0.25).to_csv(tmp_path / "train.csv", index=False, **writing)
    return run("fit", tmp_path / "train.csv", "--target", "bad", "--out", tmp_path / "run", *QUICK, *options)


def test_a_proven_total_is_skipped_wherever_labels_are_read(tmp_path):
    later = tmp_path / "later.csv"
    later.write_text(
        FRAME.to_csv(index=False) + f"Total,{FRAME['age'].sum()},,{FRAME['bad'].sum()}\n", encoding="utf-8"
    )
    assert fit(tmp_path, "--test", later).status == 0
    assert run("evaluate", tmp_path / "run", later, "--out", tmp_path / "check").status == 0
    assert json.loads((tmp_path / "check" / "result.json").read_text())["rows"] == len(FRAME)


def test_a_signature_under_the_table_does_not_stop_scoring(tmp_path):
    fit(tmp_path)
    rows = "".join(f"A{number},clerk,{2000 + number},40,\n" for number in range(30))
    (tmp_path / "new.csv").write_text(f"id,job,income,age,note\n{rows},,,,\n制表人：甲,,审核：乙,,\n", encoding="utf-8")
    done = run("predict", tmp_path / "run", tmp_path / "new.csv")
    assert (done.status, len(done.out.splitlines())) == (0, 31)


@pytest.mark.parametrize(
    ("writing", "text"),
    [({}, "income;age;job\n3.174;40;clerk\n"), ({"sep": ";", "decimal": ","}, 'income,age,job\n"3,174",40,clerk\n')],
)
def test_the_saved_mark_does_not_settle_a_file_from_another_locale(tmp_path, writing, text):
    fit(tmp_path, **writing)
    (tmp_path / "new.csv").write_text(text)
    done = run("predict", tmp_path / "run", tmp_path / "new.csv")
    assert done.status == 2
    assert "--decimal" in done.err
    fit(tmp_path, "--decimal", writing.get("decimal", "."), **writing)
    assert run("predict", tmp_path / "run", tmp_path / "new.csv").status == 0
