"""How long jobs report on themselves."""


class Progress:
    """Silent. The command line's subclass draws on the terminal."""

    def say(self, message: str) -> None:
        """Something that the user should know now."""

    def update(self, stage: str, done: int, total: int) -> None:
        """The total may be an estimate, and change."""


SILENT = Progress()
