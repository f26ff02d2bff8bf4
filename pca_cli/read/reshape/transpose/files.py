"""Opening the inputs of --transpose. All are opened at once, as --samples and --exclude may name any one's columns."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import NamedTuple

from pca_cli.errors import PcaError
from pca_cli.options import Detected, ReadOptions
from pca_cli.read.reshape.transpose.samples import choose_samples, has_names
from pca_cli.read.reshape.transpose.source import TransposedSource
from pca_cli.read.sources import Input
from pca_cli.table.sample import NUMBER
from pca_cli.table.source import Runner, Source
from pca_cli.wording import counted


class Transposed(NamedTuple):
    sources: list[Source]
    unused_exclude: tuple[str, ...]  # the terms that named no file's columns
    not_samples: tuple[str, ...]


def transpose_all(
    given: Sequence[Input],
    open_one: Callable[[Input, Detected, ExitStack], Source],
    options: ReadOptions,
    detected: Detected,
    exclude: Sequence[str],
    runner: Runner,
) -> Transposed:
    sources: list[Source] = []
    unused_exclude, unused_samples, not_samples = list[list[str]](), list[list[str]](), list[str]()
    for each in given:
        with ExitStack() as files:
            expected = sources[0].detected if sources else detected
            source = open_one(each, expected.replace(width=None), files)
            chosen, unused = None, list[str]()
            if options.samples and len(given) == 1:
                chosen = source.columns.select(options.samples, "--samples")
            elif options.samples:
                chosen, unused = source.columns.select_known(options.samples, "--samples")
            unused_samples.append(unused)
            # With no names at all, c3 could be a column on either side. It is the one that the results show.
            is_nameless = not has_names(source) and source.sample.kinds[0] == NUMBER
            excluded, unused = ([], list(exclude)) if is_nameless else source.columns.select_known(exclude, "--exclude")
            unused_exclude.append(unused)
            choice = choose_samples(source, chosen, excluded, detected.not_samples)
            if not choice.samples:
                source.columns.select(unused_samples[-1], "--samples")
                raise PcaError(
                    f"--transpose: {source.name} has no column of numbers left to be a sample.\n"
                    "Name the samples with --samples, or see how the file is read with pca peek."
                )
            sources.append(TransposedSource(source, choice, options, runner))
        _require_same_rows(sources[-1], expected, "the first file" if sources[1:] else "the model's file")
        # A first column of numbers is saved too, so that it names the rows of a later file without question.
        left_out = [
            at for at in (choice.names_column, *choice.left_out) if at is not None and at not in source.nameless
        ]
        not_samples += (source.columns.all[at] for at in left_out)
    source.columns.select(_in_all(unused_samples), "--samples")  # this reports a term that no file knew
    return Transposed(sources, _in_all(unused_exclude), tuple(dict.fromkeys(not_samples)))


def _require_same_rows(source: Source, expected: Detected, other: str) -> None:
    if None not in (rows := source.detected.width, expected.width) and rows != expected.width:
        raise PcaError(
            f"{source.name} has {counted(rows or 0, 'row')} without names, but {other} had {expected.width:,}.\n"
            "Without names, the rows must stand where they stood there. If it has its samples in rows, give "
            "--no-transpose."
        )


def _in_all(terms: list[list[str]]) -> tuple[str, ...]:
    return tuple(term for term in terms[0] if all(term in others for others in terms))
