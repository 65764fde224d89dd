"""From labelled rows to a model and everything that result.json says about it."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import Any

import msgspec

from foldwise.core.model import Model
from foldwise.core.points import PointScale
from foldwise.data.scoring import Labelled
from foldwise.data.training import Training
from foldwise.errors import FoldwiseError
from foldwise.linear.screening import Screen
from foldwise.metrics.positive import positive_class
from foldwise.prepare.recipe import Recipe
from foldwise.search.aim import Aim, goal_for
from foldwise.search.branch import Task
from foldwise.search.grid import Candidate, Grid, grid_for
from foldwise.search.held_out import named_scorer
from foldwise.search.schedule import Splitting, schedule
from foldwise.search.weights import expanded, normalised
from foldwise.settings.options import Options
from foldwise.study import findings
from foldwise.study.baseline import baseline
from foldwise.study.coefficients import coefficients
from foldwise.study.columns import describe_columns
from foldwise.study.leaderboard import described, leaderboard
from foldwise.study.leaks import Finding, leaks, row_order
from foldwise.study.measure import measure, unseen_labels
from foldwise.study.overlap import overlap
from foldwise.study.performance import performance
from foldwise.study.procedure import Choice, checked_against, choose_everywhere, honest_estimate
from foldwise.study.profile import profile
from foldwise.study.progress import Progress
from foldwise.study.result import versions


def conduct(
    listed: Training, test: Labelled | None, options: Options, progress: Progress
) -> tuple[Model, dict[str, Any]]:
    training, weighting = normalised(listed)
    classes = training.classes
    test, test_weighting = expanded(test, classes, weighting.is_counts) if test else (None, None)
    positive = positive_class(classes, training.class_weights, options.positive)
    goal = goal_for(options.goal or "f1", positive)
    if options.scorecard and len(classes) > 2:
        raise FoldwiseError(f"A scorecard needs two classes, but {training.target!r} has {len(classes)}; merge some.")
    grid = weighting.scaled_grid(_with_challengers(grid_for(options), options))
    roles = training.roles
    how = Splitting(options.folds, options.holdout, test is None, bool(roles.group), bool(roles.time), options.seed)
    data, plan = schedule(training, positive, replace(how, independent=weighting.is_counts))
    independence = plan.independent_rows / training.class_weights
    aim = Aim(goal, options.confidence, independence) if goal else None
    task = Task(
        data,
        training.target,
        classes,
        roles.columns,
        named_scorer(options.scoring, data),
        _card(options),
        options.seed,
    )
    final, *outer = choose_everywhere(task, grid, plan, aim, progress)
    final = replace(final, search=weighting.restated(final.search))

    progress.begin("Measuring")
    if test is None:
        outcomes, intervals = honest_estimate(task, plan, final, outer, independence)
    else:
        outcome, intervals = measure(final.model, test)
        outcomes = [outcome]
    final = checked_against(final, aim, intervals) if aim else final
    seen = profile(data, final.model, final.out_of_fold)
    kept = baseline(training, weighting, final.model, seen, intervals)
    model = msgspec.structs.replace(final.model, spelling=training.spelling, weight=roles.weight, baseline=kept)
    measured = performance(outcomes, intervals, plan.method, classes, positive, test_weighting or weighting)
    found = list(leaks(data, classes))
    found += findings.about_estimate(
        intervals, measured["estimate"]["base_log_loss"], any(one.kind == "leak" for one in found)
    )
    found += _about_choices(final, options)
    found += [] if options.time or weighting.is_counts else row_order(data)
    found += [
        *findings.about_classes(measured["per_class"]),
        *findings.about_challengers(final.search, options.scoring),
    ]
    found += [*findings.about_rows(classes, plan.independent_rows, plan.copies), *findings.about_search(final.search)]
    found += [*overlap(training, test, weighting.is_counts), *unseen_labels(test)] if test else []
    return model, {
        "target": training.target,
        "classes": classes,
        "positive": None if positive is None else classes[positive],
        "rows": listed.rows,
        "class_rows": listed.class_rows,
        "weights": weighting.described(),
        "unlabelled_rows": training.unlabelled,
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


def _card(options: Options) -> tuple[Screen, PointScale] | None:
    if not options.scorecard:
        return None
    screen = Screen(options.min_iv, options.max_correlation, options.max_columns)
    return screen, PointScale(options.base_score, options.base_odds, options.pdo)


def _with_challengers(grid: Grid, options: Options) -> Grid:
    if not options.challenger:
        return grid
    from foldwise.search.foreign import challenger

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
