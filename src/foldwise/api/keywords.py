"""Gives `fw.fit` a typed keyword for each option, from the one declaration in settings.options."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from typing import Any, Concatenate, ParamSpec, TypeVar, get_type_hints

from foldwise.settings.options import OPTIONS, Options

P = ParamSpec("P")
R = TypeVar("R")


class FitKeywords(Options, frozen=True, kw_only=True):
    """The options, and what only a call from Python can add to them."""

    test: Any = None  # a file or a frame
    columns: Mapping[str, Mapping[str, Any]] | None = None  # type: ignore[assignment]
    config: str | PathLike[str] | None = None
    out: str | PathLike[str] | None = None


def with_keywords(struct: Callable[P, object]) -> Callable[[Callable[..., R]], Callable[Concatenate[Any, P], R]]:
    """The function takes `data` and then the struct's fields.

    An editor learns that from this return type, and `help` from the signature and the docstring that are set here.
    """

    def decorate(function: Callable[..., R]) -> Callable[..., R]:
        signature, types = inspect.signature(function), get_type_hints(struct)
        parameters, entries = [signature.parameters["data"]], []
        for name, parameter in inspect.signature(struct).parameters.items():
            option, annotation = OPTIONS.get(name), types[name]
            if option and (item := option.item_type):
                annotation = item | Sequence[item]  # type: ignore[valid-type]
            parameters.append(parameter.replace(annotation=annotation))
            if option:
                shown = inspect.formatannotation(annotation).replace("collections.abc.", "")
                entries.append(f"{name} : {shown}, default={option.default!r}\n    {option.help.text}")
        function.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
        function.__doc__ = (inspect.getdoc(function) or "").replace("{options}", "\n".join(entries))
        return function

    return decorate
