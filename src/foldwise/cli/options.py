"""The options of settings.options.Options, as flags of the commands that take them."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

from foldwise.settings.declaration import Help, Option
from foldwise.settings.options import OPTIONS


def with_options(*panels: str, **reworded: Help) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Adds the panels' options to a command, which receives them as keywords: text, or None if not given.

    `reworded` adds single options, with the help that suits this command.
    """
    options = [OPTIONS[name]._replace(help=help) for name, help in reworded.items()]
    options += [option for panel in panels for option in OPTIONS.values() if option.help.panel == panel]

    def add(command: Callable[..., Any]) -> Callable[..., Any]:
        signature = inspect.signature(command)
        parameters = [*list(signature.parameters.values())[:-1], *map(_parameter, options)]
        command.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return command

    return add


def _parameter(option: Option) -> inspect.Parameter:
    panel, metavar, text = option.help
    if metavar and option.default not in (None, ()):
        text += f" Default: {str(option.default).removesuffix('.0')}."
    flag = f"--{option.name.replace('_', '-')}"
    declared = typer.Option(flag, metavar=metavar, help=text, rich_help_panel=panel, show_default=False)
    kind: Any = bool if metavar is None else list[str] if option.item_type else str
    return inspect.Parameter(
        option.name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind | None, declared]
    )
