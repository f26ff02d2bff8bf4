"""The options that join a second table to the rows."""

from typing import Annotated, Any

from pca_cli.options.declare import (
    Option,
    OptionGroup,
)


class JoinOptions(OptionGroup, frozen=True):
    """These stand apart from the other reading options because a model never holds a file name."""

    section = "Reading"
    commands = "reduce transform check evaluate peek"

    metadata: Annotated[Any, Option("FILE", "Join a second table, such as a sample sheet.", is_path=True)] = None
    on: Annotated[
        str | None, Option("COL[=THEIR_COL]", "The key for --metadata. Default: row names, or the first columns.")
    ] = None
