"""The record of what a run has to say as it goes."""


class Journal:
    """Keeps a run's notes and warnings, for the summary and the report. `Commentary` also prints them."""

    def __init__(self) -> None:
        self.notes: list[str] = []
        self.warnings: list[str] = []

    def note(self, topic: str, text: str) -> None:
        """Record something that was done. An empty topic continues the one before."""
        self.notes.append(f"{topic}: {text}" if topic else text)

    def warn(self, text: str) -> None:
        self.warnings.append(text)

    def alarm(self, text: str) -> None:
        """Hear of an alarm while the rows are still arriving. The result holds the final verdict."""

    def progress(self, text: str) -> None:
        """Hear how far some long work has come."""

    def end_progress(self) -> None:
        """Hear that the long work has paused or ended."""
