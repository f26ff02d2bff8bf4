"""The options that join a second table to the rows."""

from typing import Annotated, Any

from pca_cli.options.declare import Option, OptionGroup
from pca_cli.options.reading import codec_name


class JoinOptions(OptionGroup, frozen=True):
    """The options for a second table. They stand apart from the reading options, since a model holds no file name."""

    section = "Reading"
    commands = "reduce transform check evaluate peek"

    metadata: Annotated[Any, Option("FILE", "Join a second table, such as a sample sheet.", is_path=True)] = None
    on: Annotated[
        str | None, Option("COL[=THEIR_COL]", "The key for --metadata. Default: row names, or the first columns.")
    ] = None
    metadata_encoding: Annotated[
        str | None, Option("NAME", "How the --metadata file's text was saved. Default: as for the data.", codec_name)
    ] = None
