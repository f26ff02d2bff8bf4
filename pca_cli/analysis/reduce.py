"""The work of `pca reduce`: a fit and its analyses, with or without the --recipe of an earlier model."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any

from pca_cli.analysis.analyse import analyse
from pca_cli.analysis.fit import fit
from pca_cli.analysis.journal import Journal
from pca_cli.analysis.result import Result
from pca_cli.analysis.run import Run, Wanted, open_run
from pca_cli.core.fitting.method import Fitted
from pca_cli.options import Options
from pca_cli.read.sources import Input
from pca_cli.recipe.recipe import new_reading
from pca_cli.write.writers.tables import TableWriter

if TYPE_CHECKING:
    from pca_cli.analysis.comparing.refit import Refit


def options_from(keywords: Mapping[str, Any]) -> Options:
    """Return a run's options: those that were given, and those of any --recipe model."""
    if keywords.get("recipe") is None:
        return Options.from_keywords(keywords)
    from pca_cli.analysis.comparing.refit import with_recipe

    return Options.from_keywords(with_recipe(keywords))


@contextmanager
def reducing(
    inputs: Sequence[Input],
    options: Options,
    wanted: Wanted,
    journal: Journal,
    writers: Sequence[TableWriter],
    on_open: Callable[[Run], None],
) -> Iterator[tuple[Result, Fitted | None]]:
    """Fit the rows, hand their scores to the writers, and give the result. A --matrix has no rows, and no `Fitted`."""
    refit: Refit | None = options.refit.recipe
    if refit is not None:
        refit.note_options(journal)
    with ExitStack() as opened:
        if options.fit.matrix is None:
            reading = new_reading(options) if refit is None else refit.reading(options)
            run = opened.enter_context(open_run(inputs, reading, options, wanted, journal))
            on_open(run)
            prepared = fit(run if refit is None else refit.suited_to(run))
            result, fitted = analyse(prepared, writers), prepared.fitted
        else:
            from pca_cli.analysis.matrix import analyse_matrix

            result, fitted = analyse_matrix(inputs, options, wanted, journal), None
        yield result if refit is None else refit.compared(result, journal), fitted
