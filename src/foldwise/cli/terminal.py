"""Results go to standard output; progress and notes to standard error."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from foldwise.errors import printable
from foldwise.messages.message import Message
from foldwise.study.progress import Progress


def note(message: object) -> None:
    print(printable(str(message)), file=sys.stderr, flush=True)


def show(*parts: Any) -> None:
    from rich.console import Console

    # In a pipe nothing is wrapped, so that a search for a sentence finds it.
    console = Console(highlight=False, width=None if sys.stdout.isatty() else 1000)
    for part in parts:
        console.print(part)


class _Lines(Progress):
    def note(self, message: Message) -> None:
        note(message)

    def begin(self, stage: Message, steps: int | None = None) -> None:
        if steps:
            note(f"{stage}…")


class _Bar(_Lines):
    def __init__(self, bar: Any) -> None:
        self._bar, self._task = bar, bar.add_task(str(Message("stage_starting")), total=None)

    def begin(self, stage: Message, steps: int | None = None) -> None:
        self._bar.remove_task(self._task)
        self._task = self._bar.add_task(str(stage), total=steps)

    def advance(self) -> None:
        self._bar.advance(self._task)


@contextmanager
def showing_progress() -> Iterator[Progress]:
    from foldwise.blocks.compiled import on_compiling

    with on_compiling(lambda: note(Message("compiling"))):
        if not sys.stderr.isatty():
            yield _Lines()
            return
        from rich import progress
        from rich.console import Console

        columns = (progress.TextColumn("{task.description}"), progress.BarColumn(), progress.TimeElapsedColumn())
        with progress.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
            yield _Bar(bar)
