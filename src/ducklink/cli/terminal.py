"""Linked documents as coloured text and tables, for a terminal."""

from collections.abc import Iterable
from itertools import islice
from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

from ducklink._core.escaping import CONTROLS
from ducklink.formats.corpus.jsonl import JsonObject

# One character for one, so that offsets hold.
_CONTROLS = dict.fromkeys(CONTROLS, "\ufffd") | {9: " ", 10: "\n", 13: " "}
_LONGEST_TEXT, _ROWS_A_TABLE = 2000, 200
_STATUS_STYLES = {"match": "green", "review": "yellow", "none": "dim"}


def plain(value: Any, style: str = "") -> Text:
    """A user's text, never read as markup or as an escape sequence."""
    return Text(str(value).translate(_CONTROLS), style)


def standard_output() -> Console:
    return Console(highlight=False)


def show_documents(records: Iterable[JsonObject], console: Console) -> None:
    for record in records:
        if record.get("id") is not None:
            console.print(plain(record["id"], "dim"))
        console.print(_highlighted(record))
        console.print(_links_table(record["mentions"]) if record["mentions"] else plain("  No links.", "dim"))
        console.print()


def show_matches(records: Iterable[JsonObject], console: Console) -> None:
    """A table for each few rows, so that a long input shows at once."""
    records = iter(records)
    while some := list(islice(records, _ROWS_A_TABLE)):
        table = Table(box=None, header_style="dim", padding=(0, 2, 0, 0))
        for heading in ("row", "name", "status", "candidate", "id", "score"):
            table.add_column(heading, overflow="fold")
        for record in some:
            name = " ".join(word for mention in record["mentions"] for word in mention["text"].split())
            best = (
                record["candidate_name"] or "",
                record["candidate"] or "",
                f"{record['candidate_score']:.2f}",
            )
            shade = "dim" if record["status"] == "none" else ""
            status = plain(record["status"], _STATUS_STYLES[record["status"]])
            table.add_row(
                plain(record["id"], "dim"), plain(name, "bold"), status, *(plain(c, shade) for c in best)
            )
        console.print(table)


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
