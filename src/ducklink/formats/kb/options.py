"""How to read the sources of a knowledge base. Light enough for the command line to import."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ducklink.formats.files import check_encoding
from ducklink.text.languages import language_of


@dataclass(frozen=True, kw_only=True)
class SourceOptions:
    """The keyword arguments of `Linker.build` and `Linker.add` that concern reading."""

    language: str | None = None
    """The language of the KB and of its texts, such as `fr`. By default a Wikipedia dump's own, or `en`."""
    encoding: str | None = None
    """The encoding of text files that have no byte-order mark, such as `cp1252`. UTF-8 by default."""
    allow_truncated: bool = False
    """Keep what a dump holds up to the point where it breaks off."""
    columns: Mapping[str, str | Sequence[str]] = field(default_factory=dict)
    """For each of our columns, a table's own: a header, a position from "1", or several of either.

    The key `edges.RELATION` names a column of the entities table that lists that relation's objects.
    In RDF, a column is a predicate: its IRI, a prefixed name, or the last part of its IRI.
    """
    list_separator: str = "|"
    """What separates the items of a list inside one cell."""
    classes: Sequence[str] = ()
    """Keep only the entities that have one of these types, such as `Q5`, or a subclass of one."""
    sitelinked: bool = False
    """Keep only the Wikidata items that have a Wikipedia article in `language`."""
    links_corpus: str | os.PathLike[str] | None = None
    """Where to write the links of a Wikipedia dump as a training corpus, in JSON Lines."""

    def __post_init__(self) -> None:
        check_encoding(self.encoding)
        if isinstance(self.classes, str):
            object.__setattr__(self, "classes", (self.classes,))
        if self.language is not None:
            object.__setattr__(self, "language", self.language.lower().replace("_", "-"))
            language_of(self.language)

    def columns_for(self, ours: str) -> list[str]:
        """The user's columns that fill one of ours."""
        theirs = self.columns.get(ours, ())
        return [str(theirs)] if isinstance(theirs, str | int) else list(map(str, theirs))
