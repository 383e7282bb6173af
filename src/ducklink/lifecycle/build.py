"""Turn sources into a linker folder."""

import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from ducklink._core import progress
from ducklink._core.progress import counted
from ducklink.embeddings.static import StaticEncoder
from ducklink.errors import InputError
from ducklink.formats.kb.options import SourceOptions
from ducklink.formats.kb.sources import read_sources
from ducklink.kb.base import BaseWriter, Spent
from ducklink.kb.rows import Rows, number_rows
from ducklink.storage.draft import drafting
from ducklink.storage.folder import is_own
from ducklink.storage.parts import Part, save_json
from ducklink.text.lexicon import Lexicon
from ducklink.weights import SHIPPED


@dataclass(frozen=True)
class BuildReport:
    """What a build took in, and what it could not use."""

    entities: int
    descriptions: int
    aliases: int
    edges: int
    relations: int
    notes: Sequence[str]
    spent: Mapping[str, Spent]
    """By stage, without those that an interrupted run had finished."""

    def __str__(self) -> str:
        summary = (
            f"{counted(self.entities, 'entities')} ({self.descriptions:,} with a description), "
            f"{counted(self.aliases, 'aliases')}, {counted(self.edges, 'edges')}, "
            f"{counted(self.relations, 'relations')}."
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
    if seed < 0:
        raise InputError(f"seed is {seed}. Give 0 or more.")
    static = StaticEncoder.named(encoder)
    # The folder gets its own copy of all that is shipped, so a later release does not change its answers.
    shipped = {role: Part(SHIPPED / role) for role in ("lexicon", "ranker", "detector")}
    with drafting(out) as draft:
        work = draft.resumable(_fingerprint(sources, draft.target, options, static, seed))
        writer = BaseWriter(work, static, Lexicon(shipped["lexicon"]), seed, threads)
        draft.keep("base", writer.write(lambda: _read(sources, options, work)))
        static.save(draft.new_part("encoder"))
        for role, part in shipped.items():
            part.copy_into(draft.new_part(role))
        report = BuildReport(**json.loads((work / "report.json").read_bytes()), spent=writer.spent)
        draft.publish({"method": "hybrid", "base_iri": base_iri})
    return report


def _read(sources: Sequence[object], options: SourceOptions, work: Path) -> Rows:
    spilled = work / "sources"
    shutil.rmtree(spilled, ignore_errors=True)
    tables = read_sources(sources, spilled, options)
    with progress.task("Joining the tables"):
        kb = number_rows(tables)
    shutil.rmtree(spilled)
    report = {
        "entities": len(kb.entities),
        "descriptions": kb.entities["description"].count(),
        "aliases": int(kb.entities["aliases"].list.len().sum()),
        "edges": len(kb.edges.objects),
        "relations": len(kb.relations),
        "notes": kb.notes,
    }
    save_json(work / "report.json", report)
    return kb


def _fingerprint(
    sources: Sequence[object], out: Path, options: SourceOptions, encoder: StaticEncoder, seed: int
) -> str:
    """Equal for two runs that would write the same base. An object in memory is never taken for unchanged."""
    states = [
        [*_states(Path(source).resolve(), out)] if isinstance(source, str | os.PathLike) else uuid.uuid4()
        for source in sources
    ]
    digest = hashlib.sha256(repr((version("ducklink"), states, options, seed)).encode())
    digest.update(encoder.table.tobytes())
    return digest.hexdigest()[:16]


def _states(source: Path, out: Path) -> Iterator[tuple[str, int, int]]:
    """The path, size and time of last change of each file. What the build itself writes is passed over."""
    files = [source]
    for folder, inner, names in os.walk(source):
        inner[:] = [name for name in inner if not is_own(Path(folder, name), out)]
        files += [Path(folder, name) for name in names if not is_own(Path(folder, name), out)]
    for file in sorted(files):
        if file.is_file():
            yield str(file), file.stat().st_size, file.stat().st_mtime_ns
