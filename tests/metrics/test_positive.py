import pytest

from foldwise import FoldwiseError
from foldwise.metrics.positive import positive_class


@pytest.mark.parametrize(
    ("classes", "weights", "given", "position"),
    [
        ((0, 1), (1, 9), None, 1),
        (("TRUE", "false"), (9, 1), None, 0),
        (("bad", "good"), (1, 9), None, 0),
        ((1, 2), (5, 5), None, 1),
        (("a", "b", "c"), (1, 2, 3), None, None),
        (("a", "b", "c"), (1, 2, 3), " C ", 2),
        (("A", "a"), (1, 2), "a", 1),
        ((1.0, 2.0), (2, 1), "1", 0),
        ((False, True), (2, 1), 0, 0),
    ],
)
def test_positive_class(classes, weights, given, position):
    assert positive_class(classes, weights, given) == position


def test_an_unknown_label_gets_a_suggestion():
    with pytest.raises(FoldwiseError, match="did you mean 'default'"):
        positive_class(("default", "paid"), (1, 9), "defalt")
