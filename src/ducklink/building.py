"""Turn sources into a linker folder."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ducklink import progress
from ducklink.encoders.static import StaticEncoder
from ducklink.formats.kb.options import SourceOptions
from ducklink.formats.kb.sources import read_sources
from ducklink.kb.folder import drafting
from ducklink.kb.indexing import write_base
from ducklink.kb.rows import number_rows
from ducklink.parts import Part
from ducklink.shipped import SHIPPED
from ducklink.text.lexicon import Lexicon


@dataclass(frozen=True)
class BuildReport:
    """What a build took in, and what it could not use."""

    entities: int
    descriptions: int
    aliases: int
    edges: int
    relations: int
    notes: tuple[str, ...]

    def __str__(self) -> str:
        summary = (
            f"{self.entities:,} entities ({self.descriptions:,} with a description), {self.aliases:,} aliases, "
            f"{self.edges:,} edges, {self.relations:,} relations."
        )
        return "\n".join([summary, *self.notes])


def build(
    sources: Sequence[object],
    out: Path,
    options: SourceOptions,
    *,
    encoder: str | Path | None,
    base_iri: str,
    seed: int,
    threads: int,
) -> BuildReport:
    static = StaticEncoder.named(encoder)
    with drafting(out) as draft:
        tables = read_sources(sources, draft.scratch, options)
        with progress.task("Joining the tables"):
            kb = number_rows(tables)
        static.save(draft.new_part("encoder"))
        # The folder gets its own copy of all that is shipped, so a later release does not change its answers.
        shipped = {role: Part(SHIPPED / role) for role in ("lexicon", "ranker", "detector")}
        for role, part in shipped.items():
            part.copy_into(draft.new_part(role))
        write_base(
            draft.new_part("base"), kb, static, Lexicon(shipped["lexicon"]), seed=seed, threads=threads
        )
        draft.publish({"method": "hybrid", "base_iri": base_iri})
    return BuildReport(
        entities=len(kb.entities),
        descriptions=kb.entities["description"].count(),
        aliases=int(kb.entities["aliases"].list.len().sum()),
        edges=len(kb.edges.objects),
        relations=len(kb.relations),
        notes=kb.notes,
    )
