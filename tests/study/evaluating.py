"""A study run through `foldwise evaluate`."""

import json
from typing import Any, NamedTuple

from tests.cli.running import run


class Evaluation(NamedTuple):
    result: dict[str, Any]
    text: str
    html: str


def evaluated(study, frame, folder, *options, suffix="csv"):
    study.model.save(folder / "model.json")
    data, out = folder / f"later.{suffix}", folder / "later"
    {"csv": frame.to_csv, "parquet": frame.to_parquet, "xlsx": frame.to_excel}[suffix](data, index=False)
    done = run("evaluate", folder / "model.json", data, "--out", out, *options)
    assert done.status == 0, done.err
    result, html = ((out / name).read_text(encoding="utf-8") for name in ("result.json", "report.html"))
    return Evaluation(json.loads(result), " ".join(done.out.split()), html)


def kinds(result):
    return [finding["kind"] for finding in result["findings"]]
