import pytest

from tests.cli.running import QUICK, run
from tests.tables import loans


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The working folder, holding loans.csv."""
    monkeypatch.chdir(tmp_path)
    loans(500).to_csv("loans.csv", index=False)
    return tmp_path


@pytest.fixture
def fitted(folder):
    """The same, with a model in run/."""
    assert run("fit", "loans.csv", "--target", "bad", "--out", "run", "--goal", "recall>=0.8", *QUICK).status == 0
    return folder
