"""The steps from DATA and options to labelled rows, which `fit` and `bins` share."""

from collections.abc import Sequence

from foldwise.api.backend import Backend
from foldwise.data.formats.source import Source
from foldwise.data.inference.roles import Roles
from foldwise.data.names import matches
from foldwise.errors import FoldwiseError
from foldwise.settings.options import Options


def open_for_training(data: object, options: Options, where: Backend) -> tuple[Source, Roles]:
    if options.target is None:
        raise FoldwiseError("target_not_named")
    source = where.open(data, [options.target], options, options.target)
    drop, text, keep = (_names(given, source.columns) for given in (options.drop, options.text, options.keep))
    return source, Roles(options.target, drop, text, options.weight, options.group, options.time, options.columns, keep)


def _names(given: Sequence[str], columns: Sequence[str]) -> list[str]:
    """Split at commas, unless the whole is a column's name."""
    whole = matches(given, columns)
    return [name for item in given for name in ([item] if item in whole else item.split(",")) if name]
