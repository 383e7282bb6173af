"""Write a world as the plain JSON that every peer reads: the same names, priors and labels for all."""

import random
from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl

from benchmarks.peers.exchange import Senses, Text, write_json
from ducklink import Document
from scripts.worlds import DEV, TEST, TRAIN, Worlds

SEED = 0
SAMPLE_MENTIONS = 400
WARM_UP_MENTIONS = 1000
_COUNTS = {"alias": pl.String, "entity": pl.String, "count": pl.Float64}


def sample(documents: Sequence[Document], mentions: int = SAMPLE_MENTIONS) -> list[int]:
    """The positions of random whole documents that together reach this many mentions."""
    chosen: list[int] = []
    for position in random.Random(SEED).sample(range(len(documents)), len(documents)):
        if mentions <= 0:
            break
        chosen.append(position)
        mentions -= len(documents[position].mentions)
    return chosen


def export(worlds: Worlds, world: str, folder: Path) -> None:
    """Does nothing if `folder` is there, since the peers were built from what it holds."""
    if folder.exists():
        return
    draft = folder.with_suffix(".draft")
    draft.mkdir(parents=True, exist_ok=True)
    for name, value in (*_splits(worlds, world).items(), *_knowledge(worlds, world)):
        write_json(draft / f"{name}.json", value)
    draft.rename(folder)


def _splits(worlds: Worlds, world: str) -> dict[str, object]:
    dev_documents, test_documents = (worlds.documents(world, n) for n in (DEV[world][-1], TEST[world][0]))
    dev = _texts(worlds, world, DEV[world][-1])
    test = [text._replace(labels=[]) for text in _texts(worlds, world, TEST[world][0])]
    dev_sample = [dev[position] for position in sample(dev_documents)]
    text, (span, *_), _ = next(text for text in dev_sample if text.spans)
    return {
        "first": [Text(text[: span[1]], [span], [])],
        "warm-up": [dev[position] for position in sample(dev_documents, WARM_UP_MENTIONS)],
        "short-warm-up": dev_sample[:2],
        "train": _texts(worlds, world, TRAIN[world][-1]),
        "dev-sample": dev_sample,
        "test": test,
        "test-sample": [test[position] for position in sample(test_documents)],
        "sources": {
            "kb": str(worlds.data / world / "kb"),
            "train": [str(worlds.corpus(world, name)) for name in TRAIN[world]],
            "dev": [str(worlds.corpus(world, name)) for name in DEV[world]],
        },
    }


def _texts(worlds: Worlds, world: str, corpus: str) -> list[Text]:
    documents = worlds.documents(world, corpus)
    labels = list({label for document in documents for m in document.mentions for label in m.gold})
    ids = dict(zip(labels, worlds.linker(world).resolve(labels), strict=True))
    return [
        Text(
            document.text,
            [(mention.start, mention.end) for mention in document.mentions],
            [list(dict.fromkeys(filter(None, map(ids.get, mention.gold)))) for mention in document.mentions],
        )
        for document in documents
    ]


def _knowledge(worlds: Worlds, world: str) -> Iterator[tuple[str, object]]:
    kb = worlds.data / world / "kb"
    entities = _with_default(pl.read_parquet(kb / "entities.parquet"), "popularity")
    text = pl.concat_str("name", "description", separator=": ", ignore_nulls=True)
    yield "entities", dict(entities.select("id", text).iter_rows())
    counts = _kb_counts(entities, pl.read_parquet(kb / "aliases.parquet"))
    yield "senses", _nested(_priors(counts, entities))
    # The last train corpus is from the test's own domain, so one of its labels outweighs all else.
    *others, own = (_label_counts(_texts(worlds, world, corpus)) for corpus in TRAIN[world])
    yield "senses-trained", _nested(pl.concat([_priors(pl.concat([counts, *others]), entities), own]))


def _with_default(table: pl.DataFrame, column: str) -> pl.DataFrame:
    return table.with_columns((pl.col(column) if column in table else pl.lit(0)).fill_null(0).alias(column))


def _kb_counts(entities: pl.DataFrame, aliases: pl.DataFrame) -> pl.DataFrame:
    """An entity's own name counts once, with and for less without a qualifier such as "(film)"."""
    names = entities.select(alias="name", entity="id", count=1.0)
    qualifier = r" \([^()]*\)$"
    bare = names.filter(pl.col("alias").str.contains(qualifier))
    bare = bare.with_columns(pl.col("alias").str.replace(qualifier, ""), count=0.25)
    listed = _with_default(aliases, "count").select("alias", "entity", pl.col("count") + 0.5)
    return pl.concat([names, bare, listed]).filter(pl.col("alias").str.strip_chars() != "")


def _label_counts(texts: list[Text]) -> pl.DataFrame:
    rows = [
        (name, entity, 1 / len(entities))
        for text in texts
        for name, entities in zip(text.names, text.labels, strict=True)
        for entity in entities
    ]
    return pl.DataFrame(rows, schema=_COUNTS, orient="row")


def _priors(counts: pl.DataFrame, entities: pl.DataFrame) -> pl.DataFrame:
    """Counts times popularity, as shares among all spellings of a name."""
    weight = pl.col("count") * (pl.col("popularity") + 1)
    share = weight / weight.sum().over(pl.col("alias").str.to_lowercase())
    popular = entities.select("popularity", entity="id")
    return counts.join(popular, on="entity", maintain_order="left").select("alias", "entity", count=share)


def _nested(weights: pl.DataFrame) -> Senses:
    senses: Senses = {}
    totals = weights.group_by("alias", "entity", maintain_order=True).sum()
    for alias, entity, weight in totals.with_columns(pl.col("count").round_sig_figs(4)).iter_rows():
        senses.setdefault(alias, {})[entity] = weight
    return senses
