"""What each column is for."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from foldwise.core.table import Kind
from foldwise.data.inference.reasons import Reason
from foldwise.data.names import find
from foldwise.errors import FoldwiseError
from foldwise.messages.message import Message
from foldwise.settings.columns import ColumnSettings


@dataclass(frozen=True)
class Roles:
    target: str
    drop: Sequence[str] = ()
    text: Sequence[str] = ()
    weight: str | None = None
    group: str | None = None
    time: str | None = None
    columns: Mapping[str, ColumnSettings] = field(default_factory=dict)
    keep: Sequence[str] = ()
    group_has_gaps: bool = False  # where the user named no group, a row with no id is a group by itself

    def with_row_roles(self, columns: Sequence[str]) -> Roles:
        """With the weight, group and time columns spelled as the source has them."""
        weight, group, time = (
            None if name is None else find(name, columns, option)
            for name, option in ((self.weight, "--weight"), (self.group, "--group"), (self.time, "--time"))
        )
        return replace(self, weight=weight, group=group, time=time)

    def with_input_roles(self, columns: Sequence[str]) -> Roles:
        """The same for the columns that are dropped, are text or have settings."""
        keep = [find(name, columns, "--keep") for name in self.keep]
        settings = {find(name, columns, Message("role_settings")): settings for name, settings in self.columns.items()}
        roles = replace(
            self,
            keep=keep,
            drop=[find(name, columns, "--drop") for name in self.drop],
            text=[find(name, columns, "--text") for name in self.text],
            columns=settings,
        )
        if clash := next((name for name in keep if name in roles.set_aside()), None):
            reason = roles.set_aside()[clash]
            raise FoldwiseError("kept_and_set_aside", name=clash, option="drop" if reason == Reason.DROPPED else reason)
        return roles

    def set_aside(self) -> dict[str, Reason]:
        """The columns that are no inputs, each with its reason."""
        special = {self.weight: Reason.WEIGHT, self.group: Reason.GROUP, self.time: Reason.TIME}
        named = {name: reason for name, reason in special.items() if name is not None}
        return dict.fromkeys(self.drop, Reason.DROPPED) | named

    def given_kind(self, name: str) -> Kind | None:
        if name in self.text:
            return "text"
        settings = self.columns.get(name)
        if settings is None:
            return None
        if settings.mapping is not None or settings.groups is not None:
            return "categorical"
        return settings.kind
