"""`fw.fit` shows each option as a typed keyword."""

import inspect

import pytest

import foldwise as fw
from foldwise.settings.options import Options
from tests.tables import loans


def test_every_option_is_a_typed_and_documented_keyword():
    parameters = inspect.signature(fw.fit).parameters
    assert set(parameters) == {"data", "config", "out", *Options.__struct_fields__}
    assert [name for name, given in parameters.items() if given.kind != given.KEYWORD_ONLY] == ["data", "target"]
    assert (parameters["folds"].annotation, parameters["folds"].default) == (int, 5)
    assert all(f"\n{name} : " in inspect.getdoc(fw.fit) for name in parameters)


def test_an_unknown_keyword_gets_the_nearest_name():
    with pytest.raises(fw.FoldwiseError, match="did you mean 'folds'"):
        fw.fit(loans(), "bad", fold=3)
