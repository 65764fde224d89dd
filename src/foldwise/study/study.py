"""From labelled rows to a model and everything that result.json says about it."""

import operator
from collections.abc import Iterator
from functools import reduce

import msgspec
from msgspec.structs import replace

from foldwise.checks.dependence import as_given
from foldwise.checks.review import Checks
from foldwise.core.model import Model
from foldwise.data.inference.labelled import Labelled
from foldwise.data.inference.training import Training
from foldwise.messages.message import Message
from foldwise.metrics.outcome import Outcome
from foldwise.prepare.recipe import Recipe
from foldwise.search.grid import Candidate, Grid, grid_for
from foldwise.search.schedule import Splitting
from foldwise.search.weights import expanded
from foldwise.settings.goal import Goal
from foldwise.settings.options import Options
from foldwise.study import findings
from foldwise.study.baseline import baseline
from foldwise.study.coefficients import coefficients
from foldwise.study.columns import describe_columns
from foldwise.study.dominance import about_dominance
from foldwise.study.leaderboard import leaderboard
from foldwise.study.measure import measure, unseen_labels
from foldwise.study.nested import nested_estimate, run_everywhere
from foldwise.study.overlap import overlap
from foldwise.study.performance import table_weights, with_performance
from foldwise.study.procedure import Procedure, SelectedModel, set_up
from foldwise.study.profile import Profile, profile
from foldwise.study.progress import Progress
from foldwise.study.result import NO_MESSAGE, Chosen, Decision, Estimate, Finding, Provenance, Result
from foldwise.study.result_file import versions, with_nulls
from foldwise.study.reviewed import Reviewed, reviewed
from foldwise.study.splitting import auc_if_independent, split_in_words
from foldwise.study.suspects import about_suspects


def review_table(listed: Training, options: Options) -> Reviewed:
    checks = Checks(dependence=not options.independent, keep=listed.roles.keep)
    return reviewed(listed, as_given(listed), checks)


def conduct(table: Reviewed, test: Labelled | None, options: Options, progress: Progress) -> tuple[Model, Result]:
    """Run the procedure, measure it on the test table or else on outer splits, and describe the model."""
    training, weighting = table.training, table.weighting
    test, tested_weighting = expanded(test, training.classes, weighting.is_counts) if test else (None, weighting)
    splitting = Splitting(options.folds, options.holdout, test is None, options.seed)
    procedure = set_up(table, _grid(options), replace(options, goal=options.goal or "f1"), splitting)
    final, *outer = run_everywhere(procedure, progress)
    assert isinstance(final.model, Model)

    progress.begin(Message("stage_measuring"))
    outcomes, intervals = measure(final.model, test) if test else nested_estimate(procedure, final, outer)
    summary = profile(procedure.task.data, final.model, final.out_of_fold)
    recorded = baseline(training, weighting, final.model, summary, intervals)
    model = replace(final.model, schema=training.schema, weight=training.roles.weight, baseline=recorded)

    result = _described(procedure, final, model, summary, options)
    result = with_performance(result, outcomes, intervals, procedure.schedule.method, tested_weighting)
    assert result.estimate is not None
    result.estimate.split = split_in_words(procedure.schedule.dependence, table.review.made_up)
    if procedure.schedule.dependence.is_inferred:
        result.estimate.split = Message("unless_independent", split=result.estimate.split)
    if test is None:
        result.estimate.if_independent = auc_if_independent(procedure, final, splitting)
    if procedure.goal:
        result.threshold = _checked_promise(result.threshold, procedure.goal.goal, result.estimate)
    result.findings = findings.gravest_first(_findings(procedure, final, summary, result, outcomes, test))
    return model, with_nulls(result)


def _grid(options: Options) -> Grid:
    grid = grid_for(options)
    if not options.challenger:
        return grid
    from foldwise.search.sklearn_models import challenger

    # Trees and neighbours do better with one number for a category than with a column for each level.
    recipes = {name: Recipe("zscore", "onehot" if name == "sgd" else "woe") for name in options.challenger}
    extra = [Candidate({}, recipe, challenger(name, options.seed), challenger=name) for name, recipe in recipes.items()]
    return Grid(grid.candidates + extra, grid.is_default)


def _described(procedure: Procedure, final: SelectedModel, model: Model, summary: Profile, options: Options) -> Result:
    """The table, the search and the model, without the estimate and the findings."""
    table, training, rows = procedure.table, procedure.table.training, leaderboard(final.search)
    decision = Decision(None, options.goal or "f1", met=True)
    if threshold := final.threshold:
        promise = threshold.met, threshold.promised, threshold.positives_needed, threshold.message or NO_MESSAGE
        decision = Decision(threshold.value, model.goal, model.confidence, *promise, summary.flagged_share)
    winner = next(row for row in rows if row.chosen)
    has_card = model.scale and model.terms
    return Result(
        target=training.target,
        classes=list(training.classes),
        positive=None if model.positive is None else training.classes[model.positive],
        rows=table.listed.rows,
        class_rows=table.listed.class_rows.tolist(),
        weights=table_weights(table.weighting),
        unlabelled_rows=training.unlabelled,
        made_up_rows=table.review.made_up,
        chosen=Chosen(**{name: getattr(winner, name) for name in Chosen.__struct_fields__}),
        threshold=decision,
        scoring=options.scoring,
        folds=len(procedure.schedule.final),
        leaderboard=rows,
        columns=describe_columns(training.columns, model, summary),
        coefficients=coefficients(procedure.task.data, model, summary.squared_weights) if has_card else None,
        data=Provenance([path.name for path in training.source.paths], training.fingerprint),
        notes=[*training.source.notes, *training.notes, *table.weighting.notes()],
        settings=msgspec.to_builtins(options) | {"seed": options.seed},
        versions=versions(),
    )


def _checked_promise(decision: Decision, goal: Goal, estimate: Estimate) -> Decision:
    """A promise assumes that new rows are like the old. Where unseen rows clearly break it, it is withdrawn."""
    if not (decision.met and goal.is_promise and (seen := getattr(estimate, goal.kind)).high < goal.value):
        return decision
    message = Message("promise_withdrawn", goal=str(goal), metric=goal.kind, seen=seen.in_words())
    return replace(decision, met=False, promised=None, message=message)


def _findings(
    procedure: Procedure,
    final: SelectedModel,
    summary: Profile,
    result: Result,
    outcomes: list[Outcome],
    test: Labelled | None,
) -> Iterator[Finding]:
    table, training, schedule = procedure.table, procedure.table.training, procedure.schedule
    assert result.estimate is not None and result.scoring is not None
    yield from (findings.about_leak(leak, training.classes) for leak in table.review.leaks)
    yield from about_suspects(procedure)
    yield from about_dominance(procedure, final, summary.importance, result.estimate.roc_auc.value or 0.0)
    yield from findings.about_dependence(table.review.dependence, schedule.dependence)
    yield from findings.about_skill(result.estimate)
    yield from findings.about_outcome(result)
    if any(column.cuts is not None or column.groups is not None for column in training.roles.columns.values()):
        yield Finding("given_bins", None, Message("bins_were_given"))
    yield from findings.about_challengers(final.search, result.scoring)
    independence = schedule.evidence.rows
    if test is None:
        independence = schedule.evidence.of_scores(reduce(operator.add, outcomes), procedure.task.data.positive)
    yield from findings.about_rows(training, independence, schedule.dependence)
    yield from findings.about_search(final.search)
    if test:
        yield from overlap(training, test, table.weighting.is_counts)
        yield from unseen_labels(test)
