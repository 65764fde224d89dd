"""Settings for one column, as written under [columns.NAME] in a config file."""

from typing import Annotated, Literal

import msgspec

NumericTreatment = Literal["zscore", "minmax", "width", "quantile", "chimerge", "optimal", "smooth", "none"]
CategoricalTreatment = Literal["onehot", "woe"]
Trend = Literal["ascending", "descending", "peak", "valley", "none", "auto", "monotone"]
Share = Annotated[float, msgspec.Meta(ge=0, lt=1)]


class ColumnSettings(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    kind: Literal["numeric", "categorical", "text", "date"] | None = None
    treatment: NumericTreatment | CategoricalTreatment | None = None
    bins: Annotated[int, msgspec.Meta(ge=1, le=256)] | None = None
    min_share: Share | None = None
    significance: Share | None = None
    trend: Trend | None = None  # of the positive rate; "monotone" is the better of ascending and descending
    cuts: tuple[float, ...] | None = None
    special: tuple[float, ...] = ()
    groups: tuple[tuple[str | int | float | bool, ...], ...] | None = None
    mapping: dict[str, float] | None = None  # levels to numbers; the column then enters the model as a straight line
    missing_to: Annotated[int, msgspec.Meta(ge=0)] | None = None  # the bin that takes missing values
