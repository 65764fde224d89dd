import subprocess
import sys

import pytest

from foldwise import FoldwiseError
from foldwise.export.registry import EXPORTERS, find_exporter
from foldwise.export.sql import to_sql
from tests.export.models import every_cut_case

MODEL = every_cut_case().model


@pytest.mark.parametrize("exporter", EXPORTERS.values(), ids=EXPORTERS)
def test_each_format_returns_what_it_declares(exporter):
    assert isinstance(exporter(MODEL, dialect="sqlite", table="loans"), str if exporter.is_text else bytes)


def test_options_reach_their_format():
    assert find_exporter("sql")(MODEL, dialect="mysql", table="loans") == to_sql(MODEL, "mysql", "loans")
    assert find_exporter("sql")(MODEL) == to_sql(MODEL)


def test_an_unknown_format_is_explained():
    with pytest.raises(FoldwiseError, match="Unknown format 'xls'; did you mean 'xlsx'"):
        find_exporter("xls")


def test_the_registry_imports_no_format():
    code = "import sys, foldwise.export.registry; assert not {'numpy', 'sqlglot', 'xlsxwriter'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
