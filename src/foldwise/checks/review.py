"""All the checks, in the order in which each clears the way for the next."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from foldwise.checks.codes import as_categories, is_code
from foldwise.checks.dependence import Dependence, find_dependence
from foldwise.checks.design_effects import design_effects
from foldwise.checks.leaks import Leak, find_leaks
from foldwise.checks.likeness import as_codes
from foldwise.checks.made_up import find_made_up
from foldwise.checks.sample import RowSample, draw_sample, with_unused_columns
from foldwise.data.inference.training import Training
from foldwise.settings.columns import ColumnSettings

LEAK, REPEATED_ID = "records the outcome", "repeated id"
_NO_SETTINGS = ColumnSettings()


@dataclass(frozen=True)
class Checks:
    """Which checks may change the table."""

    dependence: bool = True
    leaks: bool = True
    codes: bool = True
    keep: Collection[str] = ()


@dataclass(frozen=True, eq=False)
class Review:
    training: Training  # as it is to be learned from
    dependence: Dependence
    if_independent: Training  # as it would be, were shuffled splits right
    leaks: tuple[Leak, ...] = ()
    made_up: int = 0


def review(training: Training, given: Dependence, checks: Checks) -> Review:
    if not (checks.dependence or checks.leaks or checks.codes):
        training = replace(training, reader=None)
        return Review(training, given, training)
    as_read, sample, made_up = training, draw_sample(training), 0
    if checks.dependence and (made_up := len(numbers := find_made_up(training.blocks, sample))):
        training = training.ignoring(numbers)
        sample = draw_sample(training)

    # A leak tells the classes apart so well that it would hide how rows depend on each other, so it goes first.
    leaks, dependence, units = _leaks(training, sample, sample.numbers, checks), given, None
    if checks.dependence:
        honest = with_unused_columns(sample, training).without({leak.column for leak in leaks})
        training, dependence = find_dependence(training, honest, given)
    if dependence.units.kind != "rows":
        units = as_codes(sample.units(training.blocks, dependence.units.rule))
        if leaks and dependence.units.are_groups:  # a flag on two bad lots is only two coincidences
            leaks = _leaks(training, sample, units, checks)
        if dependence.units.are_groups:
            # The key's own levels are meant to be told apart by their rows.
            dependence = replace(
                dependence, design_effects=design_effects(sample.without({dependence.key or ""}), units)
            )
    left_out = dict.fromkeys((leak.column for leak in leaks), LEAK)
    training, as_read = training.leaving_out(left_out), as_read.leaving_out(left_out)

    key = dependence.key
    is_protected = key in checks.keep or key in training.roles.columns or len(training.kinds) < 2
    ids = {key: REPEATED_ID} if key and dependence.key_is_id and key in training.kinds and not is_protected else {}
    if checks.codes:
        training = _with_codes(training, sample.without({*left_out, *ids}), units, key)
    # The reader holds the cells of the whole table, which are not needed again.
    training, as_read = (replace(table, reader=None) for table in (training, as_read))
    return Review(training.leaving_out(ids), dependence, as_read if made_up else training, tuple(leaks), made_up)


def _leaks(training: Training, sample: RowSample, units: np.ndarray, checks: Checks) -> list[Leak]:
    if not checks.leaks:
        return []
    leaks = find_leaks(sample, units, checks.keep)
    # With nothing else to learn from, the columns stay, and a finding says that they give the target away.
    return leaks if len(leaks) < len(training.kinds) else []


def _with_codes(training: Training, sample: RowSample, units: np.ndarray | None, key: str | None) -> Training:
    names = [
        column.name
        for column in sample.inputs
        if training.roles.columns.get(column.name, _NO_SETTINGS) == _NO_SETTINGS
        if is_code(column, sample, None if column.name == key else units)
    ]
    if not names:
        return training
    blocks, names = as_categories(training.blocks, names)
    columns = [replace(column, kind="categorical") if column.name in names else column for column in training.columns]
    notes = [
        f"Column {name!r} is read as categories, as the rate at one number says nothing about the next; "
        'kind = "numeric" in --config overrides.'
        for name in names
    ]
    return replace(training, blocks=blocks, columns=columns, notes=[*training.notes, *notes])
