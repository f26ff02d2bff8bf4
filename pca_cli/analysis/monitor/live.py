"""Announcing an alarm while a slow pipe is still being read."""

from collections.abc import Callable

from pca_cli.analysis.analyses.outliers import Alarm
from pca_cli.analysis.monitor.alarms import Evidence, Monitor
from pca_cli.analysis.monitor.runs import PlacedRuns
from pca_cli.analysis.run import Run

# Testing again after every row would add up to many false alarms, most of them among the first few rows.
_FEWEST_ROWS = 100


class LiveAlarms:
    """Announces each alarm once. When the trouble is over, the rows that follow are judged as a new batch."""

    def __init__(self, run: Run, new_monitor: Callable[[int], Monitor], whole_batch: Monitor) -> None:
        self._run, self._new_monitor = run, new_monitor
        self._monitor = self._whole_batch = whole_batch
        self._is_ringing = False
        self.first: Alarm | None = None

    def add(self, evidence: Evidence) -> None:
        """Announce any new alarm that a block raises. Call this once the whole batch's monitor has had the block."""
        if not self._run.has_paused():
            return
        monitor, runs = self._monitor, self._run.ledger.find(PlacedRuns)
        if monitor is not self._whole_batch:
            monitor.add(evidence)
        if not self._is_ringing and (alarm := monitor.alarm(runs, _FEWEST_ROWS)) is not None:
            self._run.journal.alarm(str(alarm))
            self.first = self.first or alarm
            self._is_ringing = True
        if self._is_ringing and monitor.is_calm and monitor.frozen(runs, only_now=True) is None:
            self._monitor, self._is_ringing = self._new_monitor(self._whole_batch.episodes.rows), False
