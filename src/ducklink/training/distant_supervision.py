"""Distant supervision: labelled documents made from the descriptions, relations and aliases of the KB."""

from collections.abc import Iterator
from itertools import chain, groupby

import numpy as np

from ducklink._core.arrays import Array, group_lists, owners_of
from ducklink.kb.description_links import find_description_links
from ducklink.kb.profiles import DESCRIPTION_CHARACTERS
from ducklink.kb.segment import popularity_prior
from ducklink.kb.store import Store
from ducklink.records import Document, Mention

_CHUNK = 5_000
_FACTS_PER_DOCUMENT, _ALIASES_PER_ENTITY = 4, 6


def distant_labels(store: Store, seed: int, limit: int) -> list[Document]:
    """Make labelled documents from the KB alone.

    Descriptions give up to half of the mentions, and relations up to half of what is left.
    Aliases fill the rest.

    Args:
        store: The KB.
        seed: Fixes which entities and edges are sampled.
        limit: The most mentions in all.

    Returns:
        Documents marked `partial`, since their unmarked text may name entities too.
    """
    rng = np.random.default_rng(seed)
    rows = _popular_first(store, rng)
    documents: list[Document] = []
    for source, share in ((cited_neighbours, 0.5), (_stated_facts, 0.5), (_bare_names, 1.0)):
        room = int(share * limit)
        chunks = (rows[start : start + _CHUNK] for start in range(0, len(rows), _CHUNK))
        for document in chain.from_iterable(source(store, chunk, rng) for chunk in chunks):
            if (size := len(document.mentions or ())) > room:
                break
            documents.append(document)
            room, limit = room - size, limit - size
    return documents


def _popular_first(store: Store, rng: np.random.Generator) -> Array:
    """A random order in which the entities that texts often mention tend to come early."""
    rows = np.delete(np.arange(store.rows), store.removed_rows)
    popularity = popularity_prior(store.take("statistics", rows))
    return rows[np.argsort(-popularity / 2 - rng.gumbel(size=len(rows)), kind="stable")]


def cited_neighbours(store: Store, rows: Array, _: np.random.Generator) -> Iterator[Document]:
    """Descriptions, marked where they name an entity that one of their own edges leads to."""
    texts = [(text or "")[:DESCRIPTION_CHARACTERS] for text in store.values("description", rows)]
    (words, phrases), edges = store.read(texts), store.edges(rows)
    pairs = np.unique((owners_of(edges.offsets) << 32 | edges.objects)[edges.objects >= 0])
    linked = group_lists(pairs >> 32, pairs.astype(np.int32), len(rows))
    found = find_description_links(
        store.base.names, words, phrases, store.lexicon.rarities(words.keys), rows, linked
    )
    owners, firsts, lasts, cited = found[np.isin(found[:, 0] << 32 | found[:, 3], pairs)].T
    origins = words.text_starts[owners]
    starts, ends = (words.starts[firsts] - origins).tolist(), (words.ends[lasts - 1] - origins).tolist()
    marks = zip(owners.tolist(), starts, ends, store.values("id", cited), strict=True)
    for owner, own in groupby(marks, key=lambda mark: mark[0]):
        yield Document(texts[owner], [Mention(start, end, (id,)) for _, start, end, id in own], partial=True)


def _stated_facts(store: Store, rows: Array, rng: np.random.Generator) -> Iterator[Document]:
    """Such as "Paris: located in Texas; country USA." """
    relations = [row["name"] or row["id"] for row in store.segments[-1].table("relations").to_pylist()]
    edges = store.edges(rows)
    usable = np.flatnonzero((edges.objects >= 0) & (edges.relations >= 0))
    own = group_lists(owners_of(edges.offsets)[usable], usable, len(rows))
    for place in np.flatnonzero(np.diff(own.offsets)):
        chosen = rng.permutation(own.values[own.offsets[place] : own.offsets[place + 1]])[
            :_FACTS_PER_DOCUMENT
        ]
        named = np.append(rows[place], edges.objects[chosen])
        before = [
            "",
            *(
                f"{';' if i else ':'} {relations[r].replace('_', ' ')} "
                for i, r in enumerate(edges.relations[chosen])
            ),
        ]
        text, mentions = "", []
        for lead, id, names in zip(before, store.values("id", named), _names(store, named), strict=True):
            name = names[rng.integers(min(len(names), 3))]
            text += lead + name
            mentions.append(Mention(len(text) - len(name), len(text), (id,)))
        yield Document(text + ".", mentions, partial=True)


def _bare_names(store: Store, rows: Array, _: np.random.Generator) -> Iterator[Document]:
    for id, names in zip(store.values("id", rows), _names(store, rows), strict=True):
        for name in names:
            yield Document(name, [Mention(0, len(name), (id,))], partial=True)


def _names(store: Store, rows: Array) -> list[list[str]]:
    """Each entity's name and its most frequent aliases."""
    both = zip(store.values("name", rows), store.values("aliases", rows), strict=True)
    return [
        list(dict.fromkeys(filter(None, [name, *aliases[:_ALIASES_PER_ENTITY]]))) for name, aliases in both
    ]
