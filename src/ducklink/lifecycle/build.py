"""Turn sources into a linker folder."""

import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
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
from ducklink.kb.rules import Rule, Rules
from ducklink.lifecycle.labels import describe_training
from ducklink.lifecycle.rebuild import Predecessor
from ducklink.lifecycle.rules import build_rules, rules_in
from ducklink.storage.draft import drafting
from ducklink.storage.folder import Snapshot, is_own, open_snapshot
from ducklink.storage.parts import Part, save_json
from ducklink.text.languages import has_word_forms, language_of, lexicon_part
from ducklink.weights import SHIPPED

_RULES = "rules.json"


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
    fresh: bool = False,
) -> BuildReport:
    """Write a linker to `out`. The arguments are those of `Linker.build`."""
    if seed < 0:
        raise InputError(f"seed is {seed}. Give 0 or more.")
    with drafting(out) as draft:
        old = None if fresh else Predecessor.at(draft.target)
        static = old.encoder(encoder) if old else StaticEncoder.named(encoder)
        choices = (options, seed, old and old.store.snapshot.version)
        work = draft.resumable(_fingerprint(sources, draft.target, static, choices))
        writer = BaseWriter(
            work, static, lambda: Part(work / "lexicon"), seed, threads, old.inheritance() if old else None
        )
        parts = {
            "base": writer.write(lambda: _read(sources, options, work, old)),
            "lexicon": writer.lexicon.part,
        }
        # The folder gets its own copy of all that is shipped, so a later release does not change its answers.
        parts |= {role: Part(SHIPPED / role) for role in ("ranker", "detector")}
        static.save(work / "encoder")
        parts["encoder"] = Part(work / "encoder")
        built = Snapshot(draft.target, "", {"method": "hybrid", "base_iri": base_iri}, parts)
        built, notes = old.carry_over(built, work, draft) if old else (built, ())
        sourced = [*map(Rule._make, json.loads((work / _RULES).read_bytes()))]
        built, about_rules = build_rules(built, sourced, Rules.load(old.store.snapshot) if old else Rules())
        draft.keep_rest(built)
        draft.publish(built.settings)
        if old and old.is_trained:
            notes = (*describe_training(open_snapshot(draft.target)), *notes)
        report = BuildReport(**json.loads((work / "report.json").read_bytes()), spent=writer.spent)
    return replace(report, notes=[*report.notes, *about_rules, *notes])


def _read(sources: Sequence[object], options: SourceOptions, work: Path, old: Predecessor | None) -> Rows:
    spilled = work / "sources"
    shutil.rmtree(spilled, ignore_errors=True)
    tables = read_sources(sources, spilled, options)
    save_json(work / _RULES, rules := rules_in(tables.aliases))
    Rules().adding(rules)  # A contradiction should not wait for the end of a long build.
    language = language_of(tables.language or (old.store.lexicon.forms.language if old else None))
    (work / "lexicon").mkdir(exist_ok=True)
    with progress.task("Preparing word forms"):
        lexicon_part(language).copy_into(work / "lexicon")
    with progress.task("Joining the tables"):
        kb = old.number_rows(tables, work) if old else number_rows(tables)
    shutil.rmtree(spilled)
    report = {
        "entities": kb.entities["id"].count(),
        "descriptions": kb.entities["description"].count(),
        "aliases": int(kb.entities["aliases"].list.len().sum()),
        "edges": len(kb.edges.objects),
        "relations": len(kb.relations),
        "notes": [*kb.notes, *_about_language(language)],
    }
    save_json(work / "report.json", report)
    return kb


def _about_language(language: str) -> list[str]:
    if language == "en" or has_word_forms(language):
        return []
    return [f"No word forms are known for the language {language!r}, so names are linked by their spelling."]


def _fingerprint(
    sources: Sequence[object], out: Path, encoder: StaticEncoder, choices: tuple[object, ...]
) -> str:
    """Equal for two runs that would write the same base. An object in memory is never taken for unchanged."""
    states = [
        [*_states(Path(source).resolve(), out)] if isinstance(source, str | os.PathLike) else uuid.uuid4()
        for source in sources
    ]
    digest = hashlib.sha256(repr((version("ducklink"), states, choices)).encode())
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
