"""The examples in the manual, run as they are written, each page in a folder of its own."""

import gzip
import re
import shlex
from pathlib import Path

import pytest

import foldwise as fw
from foldwise.settings.options import OPTIONS
from tests.cli.running import run
from tests.tables import loans

ROOT = Path(__file__).resolve().parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
_BLOCK = re.compile(r"^```(python|sh|toml|json)\n(.*?)^```", re.MULTILINE | re.DOTALL)
WITH_EXAMPLES = [
    "README.md",
    "README.zh.md",
    "fraud.md",
    "scorecard.md",
    "multiclass.md",
    "toolbox.md",
    "model-format.md",
]


@pytest.mark.parametrize("page", [page for page in PAGES if page.name in WITH_EXAMPLES], ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch, request):
    monkeypatch.chdir(tmp_path)
    loans(400).drop(columns="noise").to_csv("loans.csv", index=False)
    if page.name == "fraud.md":
        packed = request.getfixturevalue("public_tables") / "creditcard_fraud_1pct.csv.gz"
        Path("cards.csv").write_bytes(gzip.decompress(packed.read_bytes()))
    blocks, names = _BLOCK.findall(page.read_text(encoding="utf-8")), {}
    assert blocks
    for language, code in blocks:
        if language == "python":
            exec(code, names)
        elif language == "toml":
            Path(code.split()[1]).write_text(code, encoding="utf-8")
        elif language == "json":
            Path("model.json").write_text(code, encoding="utf-8")
            assert fw.load("model.json").columns
        else:
            for line in code.splitlines():
                program, *arguments = shlex.split(line, comments=True)
                assert (program, run(*arguments).status) == ("foldwise", 0), line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]+)(?:#([^)]+))?\)", page.read_text(encoding="utf-8")):
        assert (page.parent / target).exists()
        if anchor:
            assert f"# {anchor.replace('-', ' ')}\n" in (page.parent / target).read_text(encoding="utf-8").lower()


def test_every_option_is_documented():
    manual = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    for option in OPTIONS.values():
        assert f"--{option.name.replace('_', '-')}" in manual
