"""How long work reports on itself."""

import logging


class Progress:
    """Shows nothing but what must be said. The CLI's subclass draws a bar."""

    def start(self, task: str, total: int | None = None) -> None:
        """A new task of `total` steps begins."""

    def advance(self, steps: int = 1) -> None:
        """Some steps of the current task are done."""

    def say(self, message: str) -> None:
        """Something that the user should hear before the run ends."""
        logging.getLogger("driftgraph").warning(message)
