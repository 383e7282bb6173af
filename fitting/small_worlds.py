"""Small knowledge bases with labelled text, made from the large ones: most users bring a short list of names."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ducklink.kb.store import Store
from ducklink.records import Document, Mention

Record = dict[str, Any]
_SENTENCE_END = re.compile(r"(?<=[a-z]{4}[.?!]) (?=[A-Z])|\n")


class SmallWorld(NamedTuple):
    entities: list[Record]
    documents: list[Document]


def sample(items: Sequence[Any], count: int, rng: np.random.Generator) -> list[Any]:
    return [items[place] for place in rng.permutation(len(items))[:count]]


def sentences(documents: Sequence[Document]) -> Iterator[Document]:
    """Each sentence as a document of its own, which gives no help from the rest of the text."""
    for document in documents:
        cuts = [0, *(end.end() for end in _SENTENCE_END.finditer(document.text)), len(document.text)]
        for start, end in zip(cuts, cuts[1:], strict=False):
            inside = [m for m in document.mentions or () if start <= m.start and m.end <= end]
            moved = [replace(m, start=m.start - start, end=m.end - start) for m in inside]
            yield Document(document.text[start:end], moved)


def excerpt(store: Store, documents: list[Document], rng: np.random.Generator, *, bare: bool) -> SmallWorld:
    """Most of the entities that the documents mention, by name alone if `bare`."""
    ids = sorted({m.gold[0] for document in documents for m in document.mentions or () if m.gold})
    rows = dict(zip(store.find(ids).tolist(), ids, strict=True))
    entities = []
    for row in sample([row for row in rows if row >= 0], len(rows) * 2 // 3, rng):
        entity = store.entity(row)
        details = {"description": entity.description, "aliases": list(entity.aliases[:8])}
        entities.append({"id": rows[row], "name": entity.name} | ({} if bare else details))
    return SmallWorld(entities, documents)


def common_concepts(store: Store, documents: Sequence[Document]) -> list[Record]:
    """The entities that the documents most often link by their own name in lower case."""
    uses = Counter(
        (document.text[m.start : m.end], m.gold[0]) for document in documents for m in document.mentions or ()
    )
    concepts = {}
    for (name, id), _ in uses.most_common(12_000):
        if name.islower() and name.replace(" ", "").isalpha() and name == id.replace("_", " ").lower():
            description = store.entity(store.row(id)).description
            concepts[name] = {"id": f"concept:{name}", "name": name, "description": description}
    return list(concepts.values())


def with_concepts(world: SmallWorld, pool: list[Record], *, capitalised: bool) -> SmallWorld:
    """Add concepts that the documents use. Every use is a mention, unless it is part of a longer name."""
    everything = " ".join(document.text for document in world.documents)
    concepts = [concept for concept in pool if f" {concept['name']} " in everything]
    names = sorted((concept["name"] for concept in concepts), key=len, reverse=True)
    use = re.compile(rf"\b({'|'.join(names)})(?:e?s)?\b", re.IGNORECASE | re.ASCII)
    documents = []
    for document in world.documents:
        text, mentions = document.text, list(document.mentions or ())
        for found in use.finditer(text):
            start, end = found.span()
            beside_capital = re.search(r"[A-Z][a-z]+ $", text[max(start - 20, 0) : start])
            proper = text[start].isupper() and (
                beside_capital or re.match(" [A-Z][a-z]", text[end : end + 3])
            )
            if not proper and not any(m.start < end and start < m.end for m in mentions):
                mentions.append(Mention(start, end, (f"concept:{found[1].lower()}",)))
        documents.append(Document(text, mentions))
    written = [c | {"name": c["name"].capitalize()} if capitalised else c for c in concepts]
    return SmallWorld(world.entities + written, documents)


def renamed(world: SmallWorld, words: list[str], share: float, rng: np.random.Generator) -> SmallWorld:
    """Give a share of the entities an ordinary word as their name, as products often have."""
    chosen = sample(world.entities, int(share * len(world.entities)), rng)
    names = {e["id"]: word.title() for e, word in zip(chosen, sample(words, len(chosen), rng), strict=False)}
    entities = [{"id": e["id"], "name": names[e["id"]]} if e["id"] in names else e for e in world.entities]
    documents = []
    for document in world.documents:
        text, mentions, done = "", [], 0
        for mention in sorted(document.mentions or (), key=lambda m: m.start):
            if mention.start >= done:
                text += document.text[done : mention.start]
                old = document.text[mention.start : mention.end]
                new = names.get(mention.gold[0], old) if mention.gold else old
                mentions.append(Mention(len(text), len(text) + len(new), mention.gold))
                text, done = text + new, mention.end
        documents.append(Document(text + document.text[done:], mentions))
    return SmallWorld(entities, documents)
