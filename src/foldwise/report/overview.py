"""The first screen in plain words: one verdict, and the few figures behind it."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from foldwise.report.formats import figure, percent, quoted
from foldwise.report.wording import outcome_columns
from foldwise.settings.goal import parse_goal

Tone = Literal["good", "warn", "bad", "plain"]

_GRADES = ((0.9, "very good"), (0.8, "good"), (0.7, "fairly good"), (0.0, "weak"))  # by AUC
_STABLE_PSI = 0.1
_MOST_NAMES = 8


class Verdict(NamedTuple):
    text: str
    tone: Tone = "plain"


class Tile(NamedTuple):
    title: str
    value: str
    meaning: str
    interval: str = ""
    tone: Tone = "plain"


def verdict(result: dict[str, Any]) -> Verdict:
    text, tone = _grade(result)
    cautions = []
    if missed := [row["class"] for row in result.get("per_class", []) if row["recall"] == 0]:
        cautions.append(f"It never finds {_names(missed)}.")
    if columns := outcome_columns(result):
        subject = "records the outcome and was" if len(columns) == 1 else "record the outcome and were"
        cautions.append(f"{_names(columns)} apparently {subject} left out; confirm that.")
    return Verdict(" ".join([text, *cautions]), "warn" if cautions and tone != "bad" else tone)


def _names(names: list[Any]) -> str:
    rest = len(names) - _MOST_NAMES
    return ", ".join(map(quoted, names[:_MOST_NAMES])) + (f" and {rest:,} more" if rest > 0 else "")


def _grade(result: dict[str, Any]) -> Verdict:
    kinds, left_out = {finding["kind"] for finding in result["findings"]}, outcome_columns(result)
    if "training_rows" in kinds:
        share = percent(result["training_share"], 0)
        return Verdict(f"These figures flatter the model: it was trained on {share} of these rows.", "bad")
    if any(finding["kind"] == "leak" and finding["column"] not in left_out for finding in result["findings"]):
        return Verdict("Check before trusting these figures: the data may give the answer away.", "bad")
    auc = result["estimate"] and result["estimate"]["roc_auc"]
    if not auc or auc["value"] is None:
        lack = "hold too few of the classes" if auc else "have no labels"
        moved = " The data has shifted since training." if "drift" in kinds else ""
        return Verdict(f"These rows {lack}, so the model cannot be graded.{moved}", "warn" if moved else "plain")
    if "no_skill" in kinds or auc["low"] <= 0.5:
        return Verdict("The model is not clearly better than guessing.", "bad")
    grade = next(words for least, words in _GRADES if auc["value"] >= least)
    task = (
        "telling the classes apart" if result["positive"] is None else f"picking out {quoted(result['positive'])} rows"
    )
    skill, goal = f"The model is {grade} at {task}", _goal(result)
    if "skill_fell" in kinds and goal.tone != "bad":
        return Verdict(f"{skill}, but clearly worse than when it was fitted.", "bad")
    if goal.tone in ("bad", "warn"):
        return Verdict(f"{skill}, but {'falls short of' if goal.tone == 'bad' else 'may miss'} the goal.", goal.tone)
    if "drift" in kinds:
        return Verdict(f"{skill}, but the data has shifted since training.", "warn")
    if "few_positives" in kinds:
        return Verdict(f"{skill}, but there are too few rows to be sure.", "warn")
    text = f"{skill}, and meets the goal." if goal.tone == "good" else f"{skill}."
    return Verdict(text, "warn" if grade == _GRADES[-1][1] else "good")


def tiles(result: dict[str, Any]) -> Iterator[Tile]:
    if result["estimate"]:
        yield from _performance(result["estimate"], result["positive"], result.get("fit_estimate") or {})
    if result["threshold"]["value"] is not None and result["threshold"]["goal"]:
        yield _goal(result)
    if drift := result.get("drift"):
        status = drift_status(drift["score"], result)
        meaning = f"The spread of scores against training: PSI {figure(drift['score']['psi'])}."
        yield Tile("Score drift", status.text, meaning, tone=status.tone)


def finding_tone(finding: dict[str, Any], result: dict[str, Any]) -> Tone:
    if finding["kind"] == "goal":
        return _goal(result).tone
    if finding["kind"] == "leak" and finding["column"] in outcome_columns(result):
        return "warn"
    return "bad" if finding["kind"] in ("leak", "no_skill", "training_rows", "skill_fell") else "warn"


def drift_status(shift: dict[str, Any], result: dict[str, Any]) -> Verdict:
    if any(one["kind"] == "drift" and one["column"] == shift["name"] for one in result["findings"]):
        return Verdict("Shifted", "bad")
    if shift["psi"] >= _STABLE_PSI + shift["psi_by_chance"]:
        return Verdict("Moving", "warn")
    return Verdict("Stable", "good")


def outcomes(result: dict[str, Any]) -> dict[str, float]:
    """The confusion matrix as the positive class against the rest."""
    matrix, at = result["confusion"], result["classes"].index(result["positive"])
    others = matrix[:at] + matrix[at + 1 :]
    return {
        "caught": matrix[at][at],
        "missed": sum(matrix[at]) - matrix[at][at],
        "false alarms": sum(row[at] for row in others),
        "rightly passed": sum(sum(row) - row[at] for row in others),
    }


def _performance(estimate: dict[str, Any], positive: object, fit_estimate: dict[str, Any]) -> Iterator[Tile]:
    auc, label = estimate["roc_auc"], quoted(positive)
    interval = "" if auc["value"] is None else f"{figure(auc['low'])} to {figure(auc['high'])}"
    pair = "a class's own row" if positive is None else f"a {label} row"
    meaning = f"AUC: how often {pair} outranks another. Guessing gets 0.5."
    if before := fit_estimate.get("roc_auc"):
        meaning += f" The fit estimated {figure(before['value'])}."
    rows = "rows, by weight," if estimate.get("weighted") else "rows"
    yield Tile("How good", figure(auc["value"]), meaning, interval)
    if positive is None:
        yield _share("How often right", estimate["accuracy"], f"of {rows} are given the right class (accuracy).")
        yield _share("Typical class", estimate["recall"], f"of a class's {rows} are found, on average (recall).")
    else:
        yield _share("What it catches", estimate["recall"], f"of {label} {rows} are flagged (recall).")
        meaning = f"of flagged {rows} are {label} (precision); the rest are false alarms."
        yield _share("How often right", estimate["precision"], meaning)


def _share(title: str, metric: dict[str, Any], meaning: str) -> Tile:
    interval = "" if metric["value"] is None else f"{percent(metric['low'], 0)} to {percent(metric['high'], 0)}"
    return Tile(title, percent(metric["value"], 0), meaning, interval)


def _goal(result: dict[str, Any]) -> Tile:
    threshold = result["threshold"]
    goal = parse_goal(threshold["goal"] or "f1")
    if goal.kind == "cost":
        return Tile("Goal", "Least cost", f"The threshold counts one miss as {goal.value:g} false alarms.")
    if goal.value is None:
        aim = "balances misses against false alarms" if goal.kind == "f1" else "aims for the fewest mistakes"
        return Tile("Goal", f"Best {'F1' if goal.kind == 'f1' else goal.kind}", f"The threshold {aim}.")
    least = f"at least {100 * goal.value:g}%"
    aim = (
        f"Catch {least} of {quoted(result['positive'])} rows"
        if goal.kind == "recall"
        else f"Have {least} of flags right"
    )
    if result["estimate"] and result["estimate"].get("weighted"):
        aim += " by weight"
    if "chosen" not in result:
        states: dict[str | None, Verdict] = {
            "holds": Verdict("Holds", "good"),
            "unclear": Verdict("Unclear", "warn"),
            "fails": Verdict("Missed", "bad"),
            None: Verdict("Not checked"),
        }
        state = states[threshold.get("verdict")]
        return Tile("Goal", state.text, f"{aim}.", tone=state.tone)
    aim += f", with {100 * threshold['confidence']:g}% confidence."
    if not threshold["met"]:
        return Tile("Goal", "Not met", aim, tone="bad")
    return Tile("Goal", "Met", aim, tone="good")
