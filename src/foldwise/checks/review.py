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
from foldwise.checks.sample import RowSample, draw_sample
from foldwise.checks.trend import is_amount, is_calendar_year
from foldwise.data.inference.reasons import Reason
from foldwise.data.inference.training import Training
from foldwise.messages.message import Message
from foldwise.settings.columns import ColumnSettings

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
    sample, made_up = draw_sample(training), 0
    numeric_ids = {
        column.name for column in training.columns if column.reason == Reason.ID and column.kind == "numeric"
    }
    if amounts := [
        column.name for column in sample.columns if column.name in numeric_ids and is_amount(column, sample)
    ]:
        training = training.restoring(amounts)
        sample = draw_sample(training)
    as_read = training
    if checks.dependence and (made_up := len(numbers := find_made_up(training.blocks, sample))):
        training = _noting(training.ignoring(numbers), Message("made_up_rows", rows=made_up))
        sample = draw_sample(training)
    if checks.dependence:
        training, sample = _with_years_as_dates(training, sample)

    # A leak tells the classes apart so well that it would hide how rows depend on each other, so it goes first.
    leaks, dependence, units = _leaks(training, sample, sample.numbers, checks), given, None
    if checks.dependence:
        # A category with a level that is all one class may instead be a key with one bad lot.
        certain = {leak.column for leak in leaks if leak.form != "level" or sample.column(leak.column).is_numeric}
        training, dependence = find_dependence(training, sample.without(certain), given)
    key = dependence.key
    if dependence.units.kind != "rows":
        units = as_codes(sample.units(training.blocks, dependence.units.rule))
    if units is not None and dependence.units.are_groups:
        leaks = leaks and _leaks(training, sample, units, checks)  # a flag on two bad lots is only two coincidences
        # The key's own levels are meant to be told apart by their rows, so it has no design effect.
        dependence = replace(dependence, design_effects=design_effects(sample.without({key or ""}), units))
    left_out = dict.fromkeys((leak.column for leak in leaks), Reason.LEAK)
    training, as_read = training.leaving_out(left_out), as_read.leaving_out(left_out)

    is_protected = key in checks.keep or key in training.roles.columns or len(training.kinds) < 2
    is_id = dependence.key_is_id and key in training.kinds and not is_protected
    ids = {key: Reason.REPEATED_ID} if key and is_id else {}
    if checks.codes:
        training = _with_codes(
            training, sample.without({*left_out, *ids}), units, key if dependence.units.are_groups else None
        )
    # The reader holds the cells of the whole table, which are not needed again.
    training, as_read = (replace(table, reader=None) for table in (training, as_read))
    return Review(training.leaving_out(ids), dependence, as_read if made_up else training, tuple(leaks), made_up)


def _noting(training: Training, *notes: Message) -> Training:
    return replace(training, notes=[*training.notes, *notes])


def _with_years_as_dates(training: Training, sample: RowSample) -> tuple[Training, RowSample]:
    protected = {*training.roles.columns, *training.roles.keep}
    names = [
        column.name for column in sample.inputs if column.name not in protected and is_calendar_year(column, sample)
    ]
    if not 0 < len(names) < len(training.kinds):
        return training, sample
    training = replace(training.leaving_out(dict.fromkeys(names, Reason.DATE)), dates=(*training.dates, *names))
    columns = [
        replace(column, is_input=False, is_date=True) if column.name in names else column for column in sample.columns
    ]
    return _noting(training, Message("year_is_date", names=names)), replace(sample, columns=columns)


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
    training = replace(training, blocks=blocks, columns=columns)
    return _noting(training, Message("codes_as_categories", names=names, count=len(names))) if names else training
