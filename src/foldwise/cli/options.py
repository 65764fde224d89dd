"""The options that go to settings.options.Options, declared once and lent to the commands that take them."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any, NamedTuple

import typer


class Option(NamedTuple):
    name: str
    value: str | None  # what stands for its value in the help; None for a flag
    help: str
    repeats: bool = False


GROUPS = {
    "Target": [
        Option("target", "COLUMN", "The column to predict."),
        Option("positive", "LABEL", "The class to catch. Default: 1 or true, else the rarer class."),
    ],
    "Goal": [
        Option("goal", "G", "f1 (default), accuracy, 'recall>=0.95', 'precision>=0.8' or cost=5. Keep the quotes."),
        Option("confidence", "P", "How sure a >= goal must be. Default: 0.9."),
    ],
    "Search": [
        Option(
            "numeric", "A,B", "Treatments to try: zscore, minmax, width, quantile, chimerge, optimal, smooth.", True
        ),
        Option("categorical", "A,B", "Treatments to try: onehot, woe.", True),
        Option("bins", "N,M", "Numbers of bins to try.", True),
        Option("penalty", "A,B", "Penalties to try: l1, l2, elasticnet, none.", True),
        Option("l1_ratio", "X,Y", "The elastic net's share of L1. Default: 0.5.", True),
        Option("C", "X,Y", "Inverse penalty strengths. Default: a range derived from the data.", True),
        Option("solver", "S", "auto (default), liblinear, lbfgs, newton-cg, sag or saga.", True),
        Option("scoring", "S", "The scikit-learn scorer that picks the winner. Default: neg_log_loss."),
        Option("challenger", "A,B", "Also rank sgd, knn, forest or boosting, for comparison only.", True),
    ],
    "Splits": [
        Option("folds", "K", "Folds of cross-validation. Default: 5."),
        Option("holdout", "SHARE", "Measure on this share of the rows, such as 0.2."),
        Option("test", "FILE", "Measure on this table."),
        Option("group", "COLUMN", "Rows that share a value, such as a customer, stay on one side of every split."),
        Option("time", "COLUMN", "Train on the past, test on the future."),
        Option("independent", None, "New rows come from the same customers, lots and period, so shuffling is right."),
        Option("seed", "N", "Decides the splits. Default: 0."),
    ],
    "Columns": [
        Option("drop", "A,B", "Columns to leave out.", True),
        Option("keep", "A,B", "Columns that are known before the outcome, and stay whatever the checks say.", True),
        Option("text", "COLUMN", "Free text, to be used through TF-IDF.", True),
        Option("weight", "COLUMN", "Row weights: in bins, fit and metrics, 3 counts as three identical rows."),
    ],
    "Scorecard": [
        Option("scorecard", None, "Restrict the model to a table of whole points."),
        Option("base_score", "N", "The score at the base odds. Default: 600."),
        Option("base_odds", "N", "Negatives to one positive at the base score. Default: 50."),
        Option("pdo", "N", "Points that double the odds. Default: 20."),
        Option("min_iv", "X", "Leave out columns with less information value. Default: 0.005."),
        Option("max_correlation", "X", "Leave out the weaker of two columns this alike. Default: 0.95."),
        Option("max_columns", "N", "The most columns on the card."),
    ],
    "Later data": [
        Option("target", "COLUMN", "The column of labels, if it is named differently now."),
        Option("time", "COLUMN", "Report drift for each period of this column."),
        Option("group", "COLUMN", "Rows that share a value count as one in the intervals."),
        Option("weight", "COLUMN", "Row weights."),
    ],
    "Reading": [
        Option("encoding", "NAME", "Such as gb18030. Default: inferred, like the rest of these."),
        Option("separator", "CHAR", "Such as ; or tab."),
        Option("decimal", "CHAR", "The decimal mark: . or ,"),
        Option("date_order", "ORDER", "dmy, mdy or ymd."),
        Option("sheet", "NAME", "The sheet of a workbook."),
        Option("na", "A,B", "More spellings of a missing value.", True),
        Option("no_header", None, "The first row is data; columns are column_0, column_1…"),
    ],
    "Machine": [
        Option("jobs", "N", "Threads. Default: every core."),
        Option("memory", "SIZE", "Stream the table if it needs more than this, such as 2GB."),
    ],
    "Cluster": [
        Option("cluster", "ADDRESS", "Keep the table on this Dask scheduler's workers, or on local ones: local.")
    ],
}


def with_options(*groups: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Adds the groups' options to a command, which receives them as keywords: text, or None if not given."""

    def add(command: Callable[..., Any]) -> Callable[..., Any]:
        signature = inspect.signature(command)
        own = [one for one in signature.parameters.values() if one.kind != one.VAR_KEYWORD]
        lent = [_parameter(option, group) for group in groups for option in GROUPS[group]]
        command.__signature__ = signature.replace(parameters=own + lent)  # type: ignore[attr-defined]
        command.__annotations__ = {one.name: one.annotation for one in own + lent}
        return command

    return add


def _parameter(option: Option, group: str) -> inspect.Parameter:
    flag = f"--{option.name.replace('_', '-')}"
    declared = typer.Option(flag, metavar=option.value, help=option.help, rich_help_panel=group, show_default=False)
    kind: Any = bool if option.value is None else list[str] if option.repeats else str
    return inspect.Parameter(
        option.name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind | None, declared]
    )
