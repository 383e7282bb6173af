"""Linked documents as coloured text and tables, for a terminal."""

from collections.abc import Iterable
from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

from ducklink._core.escaping import CONTROLS
from ducklink.formats.corpus.jsonl import JsonObject

# One character for one, so that offsets hold.
_CONTROLS = dict.fromkeys(CONTROLS, "\ufffd") | {9: " ", 10: "\n", 13: " "}
_LONGEST_TEXT = 2000


def plain(value: Any, style: str = "") -> Text:
    """A user's text, never read as markup or as an escape sequence."""
    return Text(str(value).translate(_CONTROLS), style)


def show_documents(records: Iterable[JsonObject], console: Console) -> None:
    for record in records:
        if record.get("id") is not None:
            console.print(plain(record["id"], "dim"))
        console.print(_highlighted(record))
        console.print(_links_table(record["mentions"]) if record["mentions"] else plain("  No links.", "dim"))
        console.print()


def _highlighted(record: JsonObject) -> Text:
    text = plain(record["text"][:_LONGEST_TEXT].rstrip())
    for mention in record["mentions"]:
        text.stylize(
            "bold yellow" if mention["entity"] is None else "bold cyan", mention["start"], mention["end"]
        )
    if (more := len(record["text"]) - _LONGEST_TEXT) > 0:
        text.append(f" … and {more:,} more characters", "dim")
    return text


def _links_table(mentions: list[JsonObject]) -> Table:
    table = Table(box=None, header_style="dim", padding=(0, 0, 0, 2))
    for heading in ("span", "mention", "entity", "id", "score"):
        table.add_column(heading, overflow="fold")
    for mention in mentions:
        span = plain(f"{mention['start']}:{mention['end']}", "dim")
        table.add_row(span, plain(" ".join(mention["text"].split()), "bold"), *_answer_cells(mention))
        for other in mention.get("alternatives", ()):
            if other["entity"] != mention["entity"]:
                table.add_row("", "", *_answer_cells(other), style="dim")
    return table


def _answer_cells(answer: JsonObject) -> tuple[Text, Text, str]:
    name = plain("NIL", "yellow") if answer["entity"] is None else plain(answer["name"], "cyan")
    return name, plain(answer["entity"] or ""), f"{answer['score']:.2f}"
