"""How an option is declared: as one field of a Struct, which gives its check, its flag, its keyword and its help."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar, get_args, get_origin, get_type_hints

import msgspec

T = TypeVar("T")
EMPTY: Any = ()

if TYPE_CHECKING:

    class Several(Generic[T]):
        """A field that takes one item, a list or comma-separated text, and holds a tuple."""

        def __get__(self, options: object, owner: object) -> tuple[T, ...]: ...
        def __set__(self, options: object, value: T | Iterable[T] | str) -> None: ...
else:
    Several = tuple[T, ...]


class Help(NamedTuple):
    panel: str  # the heading that it stands under in --help
    metavar: str | None  # what stands for its value there; None for a flag
    text: str


class Option(NamedTuple):
    name: str
    type: Any
    default: Any
    help: Help

    @property
    def item_type(self) -> Any:
        """None unless the option is a list."""
        return get_args(self.type)[0] if get_origin(self.type) is tuple else None


def declared(struct: type[msgspec.Struct]) -> dict[str, Option]:
    """The fields that are annotated with a `Help`."""
    types, annotations, defaults = get_type_hints(struct), get_type_hints(struct, include_extras=True), struct()
    return {
        name: Option(name, types[name], getattr(defaults, name), extra)
        for name, annotation in annotations.items()
        for extra in getattr(annotation, "__metadata__", ())
        if isinstance(extra, Help)
    }
