"""result.json, new and old. The files in saved/ were written by the first release, and never change."""

import json
from pathlib import Path
from unittest.mock import patch

import pytest

import foldwise as fw
from foldwise.messages.message import templates
from foldwise.report.summary import summary_text
from foldwise.settings.options import resolve
from foldwise.study import result_file
from tests.study.evaluating import evaluated
from tests.tables import QUICK, loans

SAVED = Path(__file__).parent / "saved"


@pytest.fixture(scope="module")
def study():
    frame = loans(120)
    frame["bad"] = frame["bad"].mask(frame.index < 3)
    with pytest.warns(fw.FoldwiseWarning, match="no label"):
        return fw.fit(frame, "bad", goal="recall>=0.999", **QUICK)


def holds(new, old):
    """Whether every key of `old` is in `new` with the same value."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    return len(new) == len(old) and all(map(holds, new, old)) if isinstance(old, list) else new == old


@pytest.mark.parametrize("name", ["binary", "multiclass", "scorecard", "evaluate"])
def test_a_released_result_opens_with_nothing_lost(name):
    content = (SAVED / f"{name}.json").read_bytes()
    result, old = result_file.decode(content), json.loads(content)
    assert holds(json.loads(result_file.encode(result)), old)
    text = " ".join(summary_text(result).split())
    assert f"AUC {old['estimate']['roc_auc']['value']:.3f}" in text
    assert all(finding["message"] in text for finding in old["findings"])


def test_a_released_config_file_opens():
    columns = resolve(SAVED / "bins.toml").columns
    assert (columns["debt"].cuts, columns["region"].groups) == ((-1, 0, 1), (("north",), ("south",)))


def test_fit_and_evaluate_write_the_same_keys(study, tmp_path):
    result = evaluated(study, loans(300, seed=1), tmp_path).result
    assert list(result) == list(study.result) and result["format_version"] == 2
    assert all(list(result[key]) == list(study.result[key]) for key in ("estimate", "threshold"))


def test_a_finding_has_its_sentence_and_its_values(study):
    (finding,) = (finding for finding in study.findings if finding["kind"] == "few_positives")
    assert finding["message_kind"] == "few_independent_rows"
    assert f"only {finding['values']['rows']:.0f} independent rows" in finding["message"]


def test_a_saved_result_can_be_worded_again(study):
    content = json.dumps(study.result).encode()
    assert result_file.decode(content) == study.value
    with patch.dict(templates(), {kind: "另一种语言" for kind in templates() if kind != "as_written"}):
        again = json.loads(result_file.encode(result_file.decode(content)))
    sentences = [*again["notes"], again["price"], again["threshold"]["message"], again["estimate"]["split"]]
    assert len(sentences) > 3 and {*sentences, again["findings"][0]["message"]} == {"另一种语言"}


def test_a_sentence_whose_template_is_gone_stays_as_written(study):
    content = json.dumps(study.result).replace('"few_independent_rows"', '"retired"').encode()
    messages = [str(finding.message) for finding in result_file.decode(content).findings]
    assert messages == [finding["message"] for finding in study.findings]


@pytest.mark.parametrize(
    ("content", "kind"),
    [(b'{"format_version": 3}', "newer_result"), *((text, "not_a_result") for text in (b"", b"[]", b"{}"))],
)
def test_another_file_is_refused(content, kind):
    with pytest.raises(fw.FoldwiseError) as caught:
        result_file.decode(content)
    assert caught.value.message.kind == kind
