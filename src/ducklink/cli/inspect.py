"""`ducklink inspect`: why a mention got its answer, and what the linker knows of an entity."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

from ducklink.cli.answer_options import MinScore, Unknown
from ducklink.cli.outputs import quiet_on_closed_pipe
from ducklink.errors import InputError

if TYPE_CHECKING:
    from rich.console import Console

    from ducklink.inspection.findings import Explanation
    from ducklink.linker import Linker

_NAMESAKES = 5


def inspect(
    linker: Annotated[Path, typer.Argument(help="A linker folder.")],
    entity: Annotated[str | None, typer.Argument(help="The id or name of an entity to show.")] = None,
    text: Annotated[str | None, typer.Option(help="Explain the links in this text.")] = None,
    mention: Annotated[
        str | None, typer.Option(help="Explain only these words, linked or not, where they first stand.")
    ] = None,
    span: Annotated[str | None, typer.Option(metavar="START:END", help="Explain only this span.")] = None,
    box: Annotated[
        str | None, typer.Option(metavar="RELATION", help="List the entities nearest this relation's box.")
    ] = None,
    top_k: Annotated[
        int | None, typer.Option(min=1, show_default="3 candidates, 8 neighbours", help="How many to list.")
    ] = None,
    min_score: MinScore = None,
    unknown: Unknown = False,
    json: Annotated[bool, typer.Option("--json", help="Print JSON, with each input of the ranker.")] = False,
) -> None:
    """Explain a decision by its evidence, or show an entity with its edges and nearest neighbours."""
    from ducklink.linker import Linker

    if [entity, text, box].count(None) != 2:
        raise InputError("Give either an entity's id or name, or --text with a text to explain, or --box.")
    try:
        f"{entity}{text}{box}".encode()
    except UnicodeEncodeError:
        raise InputError("What was typed is not valid UTF-8. Convert it first.") from None
    focus = _focus(text, mention, span)
    loaded = Linker.load(linker)
    with quiet_on_closed_pipe():
        if text is not None:
            found = loaded.explain(text, focus=focus, top_k=top_k or 3, min_score=min_score, unknown=unknown)
            _show_explanations(text, found, json)
        elif entity is not None:
            _portray(loaded, entity, top_k or 8, json)
        elif box is not None:
            _list_members(loaded, box, top_k or 8, json)


def _focus(text: str | None, mention: str | None, span: str | None) -> tuple[int, int] | None:
    import regex

    if mention is None and span is None:
        return None
    if text is None or (mention is not None and span is not None):
        raise InputError("Give --text, and with it either --mention or --span.")
    if span is not None:
        if not (offsets := regex.fullmatch(r"(\d{1,12}):(\d{1,12})", span)):
            raise InputError(f"--span is {span!r}. Write it as START:END, such as 5:10.")
        return int(offsets[1]), int(offsets[2])
    words = regex.escape(mention)
    # A script without spaces has no word boundaries to prefer.
    if not (found := regex.search(rf"(?<!\w){words}(?!\w)", text) or regex.search(words, text)):
        raise InputError(f"The text does not hold {mention!r}. Give the mention exactly as it is written.")
    return found.span()


def _show_explanations(text: str, explanations: "Sequence[Explanation]", json: bool) -> None:
    from ducklink.cli.findings_view import show_explanation

    if json:
        _print_json(explanations)
        return
    console = _console()
    for explanation in explanations:
        show_explanation(text, explanation, console)
    if not explanations:
        console.print("No mention was found. To see why some words are none, give them as --mention.")
    elif any(case.evidence for explanation in explanations for case in explanation.cases):
        console.print("A candidate's weights are log odds against the likeliest other one.", style="dim")


def _portray(linker: "Linker", wanted: str, count: int, json: bool) -> None:
    from ducklink.cli.findings_view import show_entities, show_portrait
    from ducklink.inspection.findings import Named

    if not (found := linker.search(wanted, limit=1 + _NAMESAKES)):
        raise InputError(f"No entity has the id {wanted!r} or a name like it. Check its spelling.")
    portrait = linker.portrait(found[0].id, count=count)
    if json:
        _print_json([portrait])
        return
    console = _console()
    show_portrait(portrait, console)
    if linker.resolve([wanted]) == [None]:
        others = [Named(other.id, other.name, other.description) for other in found[1:]]
        show_entities(console, f"Other matches for {wanted!r}", others)


def _list_members(linker: "Linker", box: str, count: int, json: bool) -> None:
    from ducklink.cli.findings_view import show_members

    members = linker.near_box(box, count=count)
    if json:
        _print_json(members)
    else:
        show_members(_console(), box, members)


def _print_json(findings: Sequence[object]) -> None:
    sys.stdout.buffer.write(msgspec.json.Encoder().encode_lines(findings))


def _console() -> "Console":
    from rich.console import Console

    return Console(highlight=False)
