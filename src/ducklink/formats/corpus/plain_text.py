"""Plain text: a whole file as one document, or each line as one."""

from collections.abc import Iterable, Iterator

from ducklink.formats.files import STANDARD_INPUT, display_name
from ducklink.records import Document


def read_whole(lines: Iterable[str], source: str) -> list[Document]:
    text = "".join(lines)
    if source == display_name(STANDARD_INPUT):
        return [Document(text)] if text else []
    return [Document(text, id=source)]


def read_lines(lines: Iterable[str], _source: str) -> Iterator[Document]:
    return (Document(line.rstrip("\r\n"), id=str(number)) for number, line in enumerate(lines, 1))
