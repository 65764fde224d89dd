"""How a study tells its caller what it is doing. This one says nothing."""

from foldwise.messages.message import Message


class Progress:
    def note(self, message: Message) -> None:
        """How the table is being read."""

    def caution(self, message: Message) -> None:
        """Something in the table was left out, or taken for something else."""
        self.note(message)

    def begin(self, stage: Message, steps: int | None = None) -> None:
        """A new stage starts."""

    def advance(self) -> None:
        """One of the stage's steps is done. Any thread may call this."""
