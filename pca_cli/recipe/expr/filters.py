"""Applying filters to a block, and deciding which of its bad cells matter."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pca_cli.arrays import Indices, Mask
from pca_cli.recipe.expr.terms import Fault, Needs, Scope, Term


class Filter(NamedTuple):
    label: str  # the option, as the user gave it
    # A row must pass every test. Each is compiled separately, so that a test can drop a row that has a bad cell
    # for another test.
    tests: list[Term]

    @property
    def needs(self) -> Needs:
        return frozenset().union(*(test.needs for test in self.tests))


class Filtered:
    """The rows of one block that pass the filters, and how many rows each filter drops."""

    def __init__(self, filters: Sequence[Filter], scope: Scope, exempt: Indices | None = None) -> None:
        """Run the filters on a block. The `exempt` rows pass whatever they hold."""
        self.passing: Mask = np.ones(scope.rows, np.bool_)
        self.dropped: list[int] = []  # by each filter, of the rows that passed those before it
        self._outcomes: list[tuple[Term, Mask]] = []
        for each in filters:
            for test in each.tests:
                self._outcomes.append((test, passed := test.values(scope)))
                self.passing &= passed
            if exempt is not None:
                self.passing[exempt] = True
            self.dropped.append(scope.rows - sum(self.dropped) - int(np.count_nonzero(self.passing)))

    def first_fault(self, faults: Sequence[Fault]) -> tuple[int, Fault] | None:
        """Return the earliest bad cell that matters, and its row."""
        found = zip(self.standing(faults), faults, strict=True)
        return min(
            ((int(rows.min()), fault) for rows, fault in found if len(rows)), key=lambda each: each[0], default=None
        )

    def standing(self, faults: Sequence[Fault], has_text: bool = True) -> list[Indices]:
        """Return the rows of each fault that matter.

        A bad cell is ignored only if a test on valid cells drops its row.
        A cell that is no number is still valid as text, unless `has_text` is False, as when a join found no row.
        """
        if not faults:
            return []
        is_dropped = np.zeros_like(self.passing)
        for test, passed in self._outcomes:
            fails = ~passed
            for fault in faults:
                if fault.columns & (test.parsed_columns if has_text else test.columns):
                    fails[fault.rows] = False
            is_dropped |= fails
        return [fault.rows[~is_dropped[fault.rows]] for fault in faults]
