"""The text of Markdown as it is shown: CommonMark with the usual extensions."""

from collections.abc import Iterator

import pyromark
from pyromark import Options

from ducklink.formats.documents.html import visible_blocks
from ducklink.formats.files import decoded

_EXTENSIONS = (
    Options.ENABLE_TABLES
    | Options.ENABLE_FOOTNOTES
    | Options.ENABLE_STRIKETHROUGH
    | Options.ENABLE_TASKLISTS
    | Options.ENABLE_HEADING_ATTRIBUTES
    | Options.ENABLE_YAML_STYLE_METADATA_BLOCKS
    | Options.ENABLE_PLUSES_DELIMITED_METADATA_BLOCKS
    | Options.ENABLE_GFM
    | Options.ENABLE_WIKILINKS
)


def blocks(content: bytes, encoding: str | None) -> Iterator[str]:
    text = decoded(content, encoding).replace("\r\n", "\n").replace("\r", "\n")
    html = pyromark.html(text, options=_EXTENSIONS)
    # A footnote's number would otherwise become part of the name before it.
    return visible_blocks(html.replace('<sup class="footnote-', '<sup hidden class="footnote-'))
