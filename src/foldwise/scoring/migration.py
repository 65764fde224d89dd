"""Turns a model of format 1 into one of format 2, so that no other code knows the older format."""

from typing import Any


def from_format_1(model: Any) -> Any:
    """From plain JSON values to plain JSON values, which are checked afterwards like any model."""
    spelling, columns = model.pop("spelling", {}), {}
    for term in model["terms"]:
        name = term.pop("column")
        term["inputs"] = [name]
        if term["type"] == "line" or (term["type"] == "lookup" and term["partition"]["type"] == "intervals"):
            strays_missing = name in spelling.get("forgiving", ())
            columns[name] = {"kind": "numeric", "decimal": spelling.get("decimal"), "strays_missing": strays_missing}
            columns[name]["decimal_is_firm"] = bool(spelling.get("decimal"))
    # Without weights each count is a row. With them, format 1 did not keep the effective number of rows.
    if (baseline := model.get("baseline")) and model.get("weight") is None:
        baseline["effective_rows"] = sum(map(sum, baseline["score"]["by_class"]))
    return model | {"schema": {"columns": columns, "na": spelling.get("na", [])}}
