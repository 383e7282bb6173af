"""The options of every command that reads documents. Each is a field of `CorpusOptions`."""

from typing import Annotated

import typer

from ducklink.formats.corpus.registry import CorpusFormat

_PANEL = "Reading documents"
ENCODING_HELP = "The encoding of text files without a byte-order mark, such as cp1252. UTF-8 by default."

Format = Annotated[
    CorpusFormat | None,
    typer.Option(
        "--format",
        metavar="NAME",
        help=f"One of {', '.join(CorpusFormat)}. By default, told from each file's name and first line.",
        rich_help_panel=_PANEL,
    ),
]
TextColumn = Annotated[
    str | None, typer.Option(help="The column of a table that holds texts.", rich_help_panel=_PANEL)
]
NameColumn = Annotated[
    str | None,
    typer.Option(
        help="The column of a table that holds bare names, to match one a row.", rich_help_panel=_PANEL
    ),
]
ContextColumns = Annotated[
    list[str] | None,
    typer.Option(
        "--context-column",
        show_default="the rest of the row",
        help="A column that helps to tell namesakes apart. Repeatable. Give '' for no context.",
        rich_help_panel=_PANEL,
    ),
]
LabelColumn = Annotated[
    str | None,
    typer.Option(help="The column that holds each bare name's right entity.", rich_help_panel=_PANEL),
]
IdColumn = Annotated[
    str | None, typer.Option(help="The column that identifies a row.", rich_help_panel=_PANEL)
]
Encoding = Annotated[str | None, typer.Option(metavar="NAME", help=ENCODING_HELP, rich_help_panel=_PANEL)]
