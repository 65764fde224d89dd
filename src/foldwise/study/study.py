"""From labelled rows to a model and everything that result.json says about it."""

import operator
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from functools import reduce
from typing import Any

import msgspec

from foldwise.checks.dependence import Dependence, as_given
from foldwise.checks.review import Checks
from foldwise.core.model import Model
from foldwise.core.points import PointScale
from foldwise.data.inference.training import Training
from foldwise.data.parsing.apply import Labelled
from foldwise.errors import FoldwiseError
from foldwise.linear.screening import Screen
from foldwise.metrics.positive import positive_class
from foldwise.prepare.packed import PackedTable
from foldwise.prepare.recipe import Recipe
from foldwise.search.branch import Task
from foldwise.search.grid import Candidate, Grid, grid_for
from foldwise.search.held_out import named_scorer
from foldwise.search.schedule import Splitting, feasible_schedule
from foldwise.search.threshold import ThresholdGoal, goal_for
from foldwise.search.weights import expanded
from foldwise.settings.options import Options
from foldwise.study import findings
from foldwise.study.baseline import baseline
from foldwise.study.coefficients import coefficients
from foldwise.study.columns import describe_columns
from foldwise.study.dominance import about_dominance, is_all_but_perfect
from foldwise.study.findings import Finding
from foldwise.study.leaderboard import described, leaderboard
from foldwise.study.measure import measure, unseen_labels
from foldwise.study.overlap import overlap
from foldwise.study.performance import performance
from foldwise.study.procedure import Choice, checked_against, choose_everywhere, honest_estimate
from foldwise.study.profile import profile
from foldwise.study.progress import Progress
from foldwise.study.result import versions
from foldwise.study.reviewed import Reviewed, reviewed
from foldwise.study.splitting import auc_if_independent, split_in_words
from foldwise.study.suspects import row_order, suspect_columns


def review_table(listed: Training, options: Options) -> Reviewed:
    checks = Checks(dependence=not options.independent, keep=listed.roles.keep)
    return reviewed(listed, as_given(listed), checks)


def conduct(
    table: Reviewed, test: Labelled | None, options: Options, progress: Progress
) -> tuple[Model, dict[str, Any]]:
    training, weighting, review, listed = table.training, table.weighting, table.review, table.listed
    classes, roles = training.classes, training.roles
    test, test_weighting = expanded(test, classes, weighting.is_counts) if test else (None, None)
    positive = positive_class(classes, training.class_weights, options.positive)
    goal = goal_for(options.goal or "f1", positive)
    if options.scorecard and len(classes) > 2:
        raise FoldwiseError(f"A scorecard needs two classes, but {training.target!r} has {len(classes)}; merge some.")
    grid = weighting.scaled_grid(_with_challengers(grid_for(options), options))
    how = Splitting(options.folds, options.holdout, test is None, options.seed)
    data, plan = feasible_schedule(training, review.dependence, positive, how)
    aim = ThresholdGoal(goal, options.confidence, plan.evidence) if goal else None
    scorer = named_scorer(options.scoring, data)
    task = Task(data, training.target, classes, roles.columns, scorer, _card(options, roles.keep), options.seed)
    final, *outer = choose_everywhere(task, grid, plan, aim, progress)
    # Side questions are answered by the winner alone, and by `smooth`, which is the best at memorising.
    winner = final.search.winner.candidate
    winner_alone = Grid([winner])
    with_smooth = Grid([one for one in grid.candidates if one is winner or one.recipe.numeric == "smooth"])
    final = replace(final, search=weighting.restated(final.search))

    progress.begin("Measuring")
    if test is None:
        outcomes, intervals = honest_estimate(task, plan, final, outer)
    else:
        outcome, intervals = measure(final.model, test)
        outcomes = [outcome]
    final = checked_against(final, aim, intervals) if aim else final
    seen = profile(data, final.model, final.out_of_fold)
    kept = baseline(training, weighting, final.model, seen, intervals)
    model = msgspec.structs.replace(final.model, schema=training.schema, weight=roles.weight, baseline=kept)
    measured = performance(outcomes, intervals, plan.method, classes, positive, test_weighting or weighting)
    is_shuffled = plan.dependence.is_shuffled and not review.made_up
    measured["estimate"] |= {
        "split": split_in_words(plan.dependence, review.made_up),
        "if_independent": None if is_shuffled or test else auc_if_independent(task, with_smooth, review, how),
    }

    found = [findings.about_leak(leak, classes) for leak in review.leaks]
    found += _about_suspects(data, table, plan.dependence)
    if is_all_but_perfect(intervals["roc_auc"].value, len(classes)):
        found.append(about_dominance(task, winner_alone, plan.final, seen.importance, intervals["roc_auc"].value))
    found += findings.about_dependence(review.dependence, plan.dependence)
    found += findings.about_estimate(intervals, measured["estimate"]["base_log_loss"])
    found += _about_choices(final, options)
    found += findings.about_classes(measured["per_class"])
    found += findings.about_challengers(final.search, options.scoring)
    independent_rows = training.class_weights * plan.evidence.rows
    if test is None:
        independent_rows = training.class_weights * plan.evidence.of_scores(reduce(operator.add, outcomes), positive)
    copies = plan.dependence.copies if plan.dependence.time is None else 0
    found += [*findings.about_rows(classes, independent_rows, copies), *findings.about_search(final.search)]
    found += [*overlap(training, test, weighting.is_counts), *unseen_labels(test)] if test else []
    return model, {
        "target": training.target,
        "classes": classes,
        "positive": None if positive is None else classes[positive],
        "rows": listed.rows,
        "class_rows": listed.class_rows,
        "weights": weighting.described(),
        "unlabelled_rows": training.unlabelled,
        "made_up_rows": review.made_up,
        "chosen": {
            key: value for key, value in described(final.search.winner).items() if value is not None or key == "C"
        },
        "threshold": _threshold(final, options) | {"flagged_share": seen.flagged_share},
        **measured,
        "findings": [asdict(one) for one in findings.gravest_first(found)],
        "scoring": options.scoring,
        "folds": len(plan.final),
        "leaderboard": leaderboard(final.search),
        "columns": describe_columns(training.columns, model, seen),
        "coefficients": coefficients(data, model, seen.squared_weights) if model.scale and model.terms else None,
        "data": {"files": [path.name for path in training.source.paths], "sha256": training.fingerprint},
        "notes": [*training.source.notes, *training.notes, *weighting.notes()],
        "settings": msgspec.to_builtins(options) | {"seed": options.seed},
        "versions": versions(),
    }


def _about_suspects(data: PackedTable, table: Reviewed, dependence: Dependence) -> Iterator[Finding]:
    """Not about what the user has vouched for or dropped, nor about an order that the splits already respect."""
    roles, is_in_order = table.training.roles, dependence.time is not None or dependence.units.kind == "stretches"
    settled = {*roles.keep, *roles.drop, *(table.training.dates if dependence.time else ())}
    yield from suspect_columns(data.without(settled), table.training.classes)
    if not (is_in_order or table.weighting.is_counts):
        yield from row_order(data)


def _card(options: Options, keep: Sequence[str]) -> tuple[Screen, PointScale] | None:
    if not options.scorecard:
        return None
    screen = Screen(options.min_iv, options.max_correlation, options.max_columns, tuple(keep))
    return screen, PointScale(options.base_score, options.base_odds, options.pdo)


def _with_challengers(grid: Grid, options: Options) -> Grid:
    if not options.challenger:
        return grid
    from foldwise.search.sklearn_models import challenger

    # Trees and neighbours do better with one number for a category than with a column for each level.
    recipes = {name: Recipe("zscore", "onehot" if name == "sgd" else "woe") for name in options.challenger}
    extra = [Candidate({}, recipe, challenger(name, options.seed), challenger=name) for name, recipe in recipes.items()]
    return Grid(grid.candidates + extra, grid.is_default)


def _threshold(final: Choice, options: Options) -> dict[str, Any]:
    if final.threshold is None:
        return {"value": None, "goal": options.goal or "f1", "met": True}
    return {"goal": final.model.goal, "confidence": final.model.confidence, **asdict(final.threshold)}


def _about_choices(final: Choice, options: Options) -> Iterator[Finding]:
    if final.threshold and not final.threshold.met:
        yield Finding("goal", None, final.threshold.message)
    if any(one.cuts is not None or one.groups is not None for one in options.columns.values()):
        message = (
            "Some bins were given. If they were chosen by looking at these rows' labels, the estimate is a little high."
        )
        yield Finding("given_bins", None, message)
