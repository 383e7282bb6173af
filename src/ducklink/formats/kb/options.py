"""How to read the sources of a knowledge base. Light enough for the command line to import."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True, kw_only=True)
class SourceOptions:
    language: str | None = None
    """The language of names and descriptions, such as `fr`. By default a Wikipedia dump's own, or `en`."""
    allow_truncated: bool = False
    """Keep what a dump holds up to the point where it breaks off."""
    columns: Mapping[str, str | Sequence[str]] = field(default_factory=dict)
    """For each of our columns, a table's own: a header, a position from "1", or several of either.

    The key `edges.RELATION` names a column of the entities table that lists that relation's objects.
    """
    list_separator: str = "|"
    """What separates the items of a list inside one cell."""
    classes: Sequence[str] = ()
    """Keep only the Wikidata items that are instances of one of these classes, or of a subclass."""
    sitelinked: bool = False
    """Keep only the Wikidata items that have a Wikipedia article in `language`."""
    links_corpus: str | os.PathLike[str] | None = None
    """Where to write the links of a Wikipedia dump as a training corpus, in JSON Lines."""
