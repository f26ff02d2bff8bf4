"""Turning a Python call into a request, and what the run says into warnings and errors."""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pca_cli.analysis.reduce import options_from
from pca_cli.api.keywords import keywords_of
from pca_cli.api.messages import with_keywords
from pca_cli.errors import PcaError, PcaWarning, UsageError
from pca_cli.present.destinations import Request
from pca_cli.present.terminal import Commentary


@contextmanager
def calling(
    command: str, data: Any, keywords: dict[str, Any], model: Any = None, stacklevel: int = 4
) -> Iterator[tuple[Request, Commentary]]:
    """Check the keywords, and give the request with a silent commentary. Its warnings are raised at the end."""
    for name in keywords.keys() - keywords_of(command).keys():
        raise TypeError(f"{command}() got an unexpected keyword argument {name!r}")
    if keywords.get("cols") is not None and hasattr(keywords["cols"], "__len__") and not len(keywords["cols"]):
        raise UsageError("cols is empty. Leave it out to fit every number column.")
    inputs = data if isinstance(data, list | tuple) and data else [data]
    inputs = [os.fspath(each) if isinstance(each, os.PathLike) else each for each in inputs]
    shown = (f"{name}={'…' if hasattr(value, 'shape') else repr(value)}" for name, value in keywords.items())
    as_typed, say = (
        f"pca_cli.{command}({', '.join(['a, b' if command == 'compare' else 'data', *shown])})",
        Commentary(None),
    )
    try:
        yield Request(command, inputs, options_from(keywords | {"model": model}), as_typed), say
    except PcaError as error:
        error.args = (with_keywords(str(error)),)
        raise
    finally:
        for warning in say.warnings:
            warnings.warn(with_keywords(warning), PcaWarning, stacklevel=stacklevel)
