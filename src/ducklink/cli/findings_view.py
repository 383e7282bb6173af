"""Explanations and entities, as a person would rather read them."""

from collections.abc import Iterable, Sequence

from rich.console import Console, Group
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from ducklink.cli.terminal import plain
from ducklink.features.registry import FAMILIES
from ducklink.inspection.findings import (
    DETECTOR,
    RULE,
    Box,
    Case,
    Edge,
    Explanation,
    Member,
    Named,
    Neighbour,
    Portrait,
    Verdict,
)

_CONTEXT_CHARACTERS, _DESCRIPTION_CHARACTERS, _MOST_ALIASES = 70, 44, 30
_BAR_CELLS, _NEGLIGIBLE = 10, 0.05


def show_explanation(text: str, explanation: Explanation, console: Console) -> None:
    link = explanation.link
    before = text[max(link.start - _CONTEXT_CHARACTERS, 0) : link.start]
    after = text[link.end : link.end + _CONTEXT_CHARACTERS]
    console.print(
        Text.assemble(plain(before), plain(link.text, "bold cyan underline"), plain(after.rstrip()))
    )
    if explanation.why_not_linked:
        _show_verdict("  Not linked", explanation.why_not_linked, console)
        console.print("  As a given span:", style="dim")
    if explanation.why_nil:
        _show_verdict(f"  → {link.score:.2f}  NIL", explanation.why_nil, console)
    for place, case in enumerate(explanation.cases):
        chosen = case.entity.id == link.entity
        lead = plain(f"  {'→' if chosen else ' '} {case.score:.2f}  ", "bold" if chosen else "")
        console.print(Text.assemble(lead, _named(case.entity, "bold cyan" if chosen else "cyan")))
        if case.evidence or case.reasons:
            console.print(Padding(_evidence(case, place), (0, 0, 0, 10), expand=False))
    if explanation.boxes:
        console.print(plain("  Nearest boxes: " + "; ".join(box.name for box in explanation.boxes), "dim"))
    console.print()


def _show_verdict(title: str, verdict: Verdict, console: Console) -> None:
    console.print(plain(title, "bold yellow"))
    table = Table.grid(padding=(0, 1, 0, 0))
    table.add_column(justify="right", style="red")
    table.add_column(overflow="fold")
    for objection in verdict.against:
        table.add_row(f"{objection.weight:+.1f}", plain(objection.text))
    console.print(Padding(Group(plain(verdict.text), table), (0, 0, 0, 10), expand=False))


def _evidence(case: Case, place: int) -> Table:
    """The runner-up gets no weights: they would only mirror the leader's."""
    evidence = {} if place == 1 else {k: v for k, v in case.evidence.items() if abs(v) >= _NEGLIGIBLE}
    table = Table.grid(padding=(0, 1, 0, 0))
    table.add_column(style="dim", width=max(map(len, FAMILIES)))
    table.add_column(justify="right", width=5)
    table.add_column(width=_BAR_CELLS)
    table.add_column(overflow="fold")
    scale = _BAR_CELLS / max(3.0, *map(abs, evidence.values()), 0)
    for kind in (RULE, *FAMILIES, DETECTOR):
        facts = plain("\n".join(reason.text for reason in case.reasons if reason.kind == kind))
        if (weight := evidence.get(kind)) is not None:
            style = "green" if weight > 0 else "red"
            bar = Text("█" * round(abs(weight) * scale), style)
            table.add_row(kind, Text(f"{weight:+.1f}", style), bar, facts)
        elif facts:
            table.add_row(kind, "", "", facts)
    return table


def show_portrait(portrait: Portrait, console: Console) -> None:
    entity = portrait.entity
    console.print(Text.assemble(plain(entity.name, "bold cyan"), "  ", plain(entity.id, "dim")))
    facts = {
        "description": entity.description,
        "aliases": _first(entity.aliases),
        "types": _first(entity.types),
        "popularity": None if entity.popularity is None else f"{entity.popularity:,.10g}",
        "uri": entity.uri,
        "other ids": _first(entity.other_ids),
        "rules": "\n".join(portrait.rules),
    }
    _section(console, None, [(name, plain(value)) for name, value in facts.items() if value])
    _edges(console, "Edges from it", portrait.edges_from, portrait.edges_from_count, entity.id)
    _edges(console, "Edges to it", portrait.edges_to, portrait.edges_to_count, entity.id)
    _neighbours(console, "Nearest by text", portrait.nearest_by_text)
    _neighbours(console, "Nearest by graph", portrait.nearest_by_graph)
    relatives = [
        (f"{r.shared} shared, {r.differing} not", _named(r.entity)) for r in portrait.similar_relations
    ]
    _section(console, "Most similar relations", relatives)
    _section(console, "Nearest boxes", [_placed(box, plain(box.name)) for box in portrait.boxes])
    _section(
        console,
        "Relations that may be missing",
        [_placed(b, plain(b.name)) for b in portrait.missing_relations],
    )


def show_members(console: Console, box: str, members: Iterable[Member]) -> None:
    _section(console, f"Nearest the box {box!r}", [_placed(one, _named(one.entity)) for one in members])


def _placed(found: Box | Member, name: Text) -> tuple[str, Text]:
    return f"{found.distance:.2f}", Text.assemble(name, ("" if found.stated else "  not stated", "yellow"))


def _neighbours(console: Console, title: str, neighbours: Iterable[Neighbour]) -> None:
    _section(console, title, [(f"{other.similarity:.2f}", _named(other.entity)) for other in neighbours])


def show_entities(console: Console, title: str, entities: Iterable[Named]) -> None:
    _section(console, title, [("", _named(entity)) for entity in entities])


def _edges(console: Console, title: str, edges: Sequence[Edge], count: int, own: str) -> None:
    """Each edge reads from its subject to its object. The entity with the id `own` needs no description."""

    def end(entity: Named) -> Text:
        return plain(entity.name, "dim") if entity.id == own else _named(entity)

    if not edges:
        return
    title += f" ({len(edges)} of {count:,}; --top-k {count} lists all)" if count > len(edges) else ""
    console.print(plain(f"\n{title}", "bold"))
    for edge in edges:
        line = Text.assemble(end(edge.subject), plain(f" → {edge.relation} → ", "dim"), end(edge.object))
        console.print(Padding(line, (0, 0, 0, 2), expand=False))


def _section(console: Console, title: str | None, rows: Sequence[tuple[str, Text]]) -> None:
    if not rows:
        return
    if title:
        console.print(plain(f"\n{title}", "bold"))
    table = Table.grid(padding=(0, 2, 0, 0))
    table.add_column(style="dim")
    table.add_column(overflow="fold")
    for label, value in rows:
        table.add_row(plain(label), value)
    console.print(Padding(table, (0, 0, 0, 2), expand=False))


def _named(entity: Named, style: str = "cyan") -> Text:
    description = plain(" ".join((entity.description or "").split()))
    description.truncate(_DESCRIPTION_CHARACTERS, overflow="ellipsis")
    parts = [
        plain(entity.name, style),
        description if entity.in_kb else plain("not in the KB", "dim"),
        plain("" if entity.id == entity.name else entity.id, "dim"),
    ]
    return Text("  ").join(part for part in parts if part)


def _first(names: Sequence[str]) -> str:
    more = len(names) - _MOST_ALIASES
    return " | ".join(names[:_MOST_ALIASES]) + (f" … and {more:,} more" if more > 0 else "")
