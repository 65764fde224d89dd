import math

from pytest import approx

from foldwise.metrics.drift import psi


def test_missing_share_rises_from_a_tenth_to_a_half():
    assert psi([90, 10], [500, 500]) == approx(0.879, abs=5e-4)


def test_a_new_category_counts_and_an_unused_slot_does_not():
    assert 1 < psi([100, 0], [70, 30]) < math.inf
    assert psi([100, 0], [70, 30]) == approx(psi([70, 30, 0], [100, 0, 0]))
    assert psi([3, 0, 1], [30, 0, 10]) == 0


def test_a_small_sample_is_not_blamed_for_lacking_rare_slots():
    assert psi([10_000] + [1] * 20, [20] + [0] * 20) < 0.001


def test_no_rows_is_undefined():
    assert math.isnan(psi([1, 2], [0, 0]))
