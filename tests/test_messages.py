"""Every message has a template that its values fill, and every template is used."""

import ast
import pickle
from collections import Counter
from importlib import import_module
from pathlib import Path
from string import Formatter

import foldwise as fw
from foldwise.messages.message import CATALOGUES, Message, templates

SOURCES = [
    path
    for path in Path(fw.__file__).parent.rglob("*.py")
    if path.stem not in CATALOGUES or path.parent.name != "messages"
]
NODES = [(path, node) for path in SOURCES for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))]


def placeholders(template):
    forms = template if isinstance(template, tuple) else (template,)
    names = {name.split(".")[0].split("[")[0] for form in forms for _, name, _, _ in Formatter().parse(form) if name}
    return names | ({"count"} if len(forms) > 1 else set())


def test_every_message_gives_the_values_that_its_template_needs():
    faults = []
    for path, node in NODES:
        if not (isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("Message", "FoldwiseError")):
            continue
        given, kind = {keyword.arg for keyword in node.keywords}, node.args[0]
        if isinstance(kind, ast.Constant):
            is_right = kind.value in templates() and (None in given or placeholders(templates()[kind.value]) <= given)
        else:
            is_right = not isinstance(kind, ast.JoinedStr | ast.BinOp)  # a kind is never put together from pieces
        if not is_right:
            faults.append(f"{path.parent.name}/{path.name}:{node.lineno}")
    assert not faults, " ".join(faults)


def test_every_template_is_used_and_has_one_home():
    written = {node.value for _, node in NODES if isinstance(node, ast.Constant) and isinstance(node.value, str)}
    homes = Counter(kind for name in CATALOGUES for kind in import_module(f"foldwise.messages.{name}").TEMPLATES)
    assert not set(homes) - written
    assert max(homes.values()) == 1


def test_lists_are_cut_short_and_errors_survive_pickling():
    assert (
        str(Message("choose_from", names=range(15))) == "choose from 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11 and 3 more."
    )
    error = pickle.loads(pickle.dumps(fw.FoldwiseError("did_you_mean", name="{age}")))
    assert (error.message.kind, str(error)) == ("did_you_mean", "did you mean '{age}'?")
