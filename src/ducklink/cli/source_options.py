"""The options that `build` and `add` share, for reading knowledge bases."""

import re
import tomllib
from pathlib import Path
from typing import Annotated

import typer

from ducklink.cli.corpus_options import ENCODING_HELP
from ducklink.errors import InputError
from ducklink.formats.files import open_text
from ducklink.formats.kb.options import SourceOptions

_PANEL = "Reading the sources"

Language = Annotated[
    str | None,
    typer.Option(
        metavar="CODE",
        help="Language of the KB and of the texts to link. By default a Wikipedia dump's own, or en.",
        rich_help_panel=_PANEL,
    ),
]
Encoding = Annotated[str | None, typer.Option(metavar="NAME", help=ENCODING_HELP, rich_help_panel=_PANEL)]
AllowTruncated = Annotated[
    bool,
    typer.Option(
        "--allow-truncated", help="Keep what a dump holds up to where it breaks off.", rich_help_panel=_PANEL
    ),
]
Columns = Annotated[
    list[str] | None,
    typer.Option(
        metavar="OURS=YOURS,...",
        help="Your column names, such as id=Code,name=Title,aliases=Short+Former,edges.part_of=Parents; "
        "or a TOML file of such pairs.",
        rich_help_panel=_PANEL,
    ),
]
ListSeparator = Annotated[
    str, typer.Option(help="What separates the items of a list inside a cell.", rich_help_panel=_PANEL)
]
Classes = Annotated[
    list[str] | None,
    typer.Option(
        "--class",
        metavar="ID",
        help="Keep only instances of this class, such as Q5, or of its subclasses. May be repeated.",
        rich_help_panel=_PANEL,
    ),
]
Sitelinked = Annotated[
    bool,
    typer.Option(
        "--sitelinked", help="Keep only Wikidata items that have a Wikipedia article.", rich_help_panel=_PANEL
    ),
]
LinksCorpus = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE.jsonl",
        help="Write a Wikipedia dump's links as a training corpus.",
        rich_help_panel=_PANEL,
    ),
]


def source_options(
    *,
    language: str | None = None,
    encoding: str | None = None,
    allow_truncated: bool = False,
    columns: list[str] | None = None,
    list_separator: str = "|",
    classes: list[str] | None = None,
    sitelinked: bool = False,
    links_corpus: Path | None = None,
) -> SourceOptions:
    """`SourceOptions` from the values of the options above, as they were typed."""
    mapping: dict[str, str | list[str]] = {}
    for value in columns or ():
        mapping |= _parse_pairs(value) if "=" in value else _read_mapping(Path(value))
    return SourceOptions(
        language=language,
        encoding=encoding,
        allow_truncated=allow_truncated,
        columns=mapping,
        list_separator={r"\n": "\n", r"\t": "\t"}.get(list_separator, list_separator),
        classes=[name.strip() for value in classes or () for name in value.split(",")],
        sitelinked=sitelinked,
        links_corpus=links_corpus,
    )


def _parse_pairs(text: str) -> dict[str, str | list[str]]:
    # Only a comma before `name=` starts a pair, so a header may hold commas.
    pairs = (pair.partition("=") for pair in re.split(r",(?=[^,=]*=)", text))
    return {ours.strip(): [name.strip() for name in theirs.split("+")] for ours, _, theirs in pairs}


def _read_mapping(path: Path) -> dict[str, str | list[str]]:
    if not path.is_file():
        raise InputError(f"--columns {path} is neither a file nor pairs. Write it as id=Code,name=Title.")
    try:
        with open_text(path) as stream:
            mapping = tomllib.loads(stream.read())
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f'This is not TOML ({error}). Write lines such as id = "Code".', path=path) from None
    if isinstance(mapping.get("edges"), dict):
        mapping |= {f"edges.{relation}": theirs for relation, theirs in mapping.pop("edges").items()}
    if not all(isinstance(theirs, str | int | list) for theirs in mapping.values()):
        raise InputError('Each value must name columns, as in aliases = ["Short", "Former"].', path=path)
    return mapping
