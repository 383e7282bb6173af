"""Take the names of removed entities and aliases out of the parts that training wrote."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import polars as pl

from ducklink._core.arrays import Array
from ducklink._core.progress import counted
from ducklink.candidates.listing import list_candidates
from ducklink.encoders.scorer import ROLE as BIENCODER
from ducklink.kb import frames, indexing
from ducklink.kb.precedents import UNMARKED
from ducklink.kb.store import Store
from ducklink.lifecycle.labels import HeldLabels
from ducklink.records import Document, Mention
from ducklink.storage.draft import Draft
from ducklink.text.words import split_words

_BOXES = "boxes.json"


def forget_labels(old: Store, new: Store, draft: Draft, aliases: pl.DataFrame) -> tuple[str, ...]:
    """Drop the labels that would go on proposing, or hold the names of, what a removal took out.

    Args:
        old: The KB before the removal.
        new: The KB after it.
        draft: Gets the parts that change.
        aliases: The `row` and the `alias` of each removed alias.

    Returns:
        Notes for the user.
    """
    held = HeldLabels.load(old.snapshot)
    removed = np.setdiff1d(new.removed_rows, old.removed_rows)
    lost_aliases = _lost_aliases(new, aliases)
    erased = _erased_names(old, new, removed, held)

    def is_kept(names: Sequence[str], rows: Array) -> Array:
        labels = pl.DataFrame({"row": rows, "folded": _folded(names)})
        by_alias = _pair_keys(labels).is_in(lost_aliases.implode()).to_numpy()
        return ~(np.isin(rows, new.removed_rows) | by_alias | _repeats_a_name(new, labels, erased))

    kept = _without_pieces(
        held.where(is_kept), held.where(lambda *labels: ~is_kept(*labels)), _names(old, removed)
    )
    if not (forgotten := len(held) - len(kept) or len(held.precedents.rows) - len(kept.precedents.rows)):
        return ()
    kept.save(draft, new)
    return (f"What training had learnt of them is forgotten: {counted(forgotten, 'labels')}.",)


def forget_box_names(store: Store, draft: Draft) -> None:
    """A box for a relation with one object is named after that object. Update or blank those names."""
    part = store.snapshot.parts.get(BIENCODER)
    if part is None or _BOXES not in part:
        return
    boxes, outside = part.json(_BOXES), frames.table(store, "outside")["id"]
    labels = []
    for relation, id, name, description in boxes["labels"]:
        row = store.find([id or ""])
        if id and row[0] >= 0 and store.values("id", row) == [id]:
            name = f"{name.partition(': ')[0]}: {store.values('name', row)[0]}"
        elif id and id not in outside:
            id, name = "", f"{relation}: (removed)"
        labels.append([relation, id, name, description])
    if labels != boxes["labels"]:
        draft.keep(BIENCODER, part.with_json(_BOXES, boxes | {"labels": labels}))


def _without_pieces(kept: HeldLabels, lost: HeldLabels, names: pl.DataFrame) -> HeldLabels:
    """Unmarked words in and around a labelled name are precedents too, and must not outlive it."""
    words = pl.concat([names["folded"], _folded(lost.precedents.surfaces())]).str.split(" ").explode()
    words = words.filter(words != "").unique()

    def is_kept(names: Sequence[str], rows: Array) -> Array:
        shared = _folded(names).str.split(" ").list.eval(pl.element().is_in(words.implode())).list.any()
        return ~((rows == UNMARKED) & shared.to_numpy())

    return kept.where(is_kept)


def _folded(names: Sequence[str]) -> pl.Series:
    """Each name's words without case or accents, with a blank before and after each word."""
    words = split_words(names)
    offsets, letters = words.marks[words.offsets], words.letters
    text = letters.astype(np.uint32).tobytes().decode("utf-32-le", "replace")
    return pl.Series([f" {text[start:end]}" for start, end in pairwise(offsets.tolist())], dtype=pl.String)


def _names(store: Store, rows: Array) -> pl.DataFrame:
    """The `row`, `name` and `folded` form of every name of some distinct rows, and whether it `is_own`."""
    records = frames.records(store, rows)
    names = indexing.names_of(records)
    owners = records[names["slot"]]
    return names.select(
        "name",
        row=owners["row"].cast(pl.Int64),
        folded=_folded(names["name"].to_list()),
        is_own=pl.lit(owners["name"]).str.starts_with(pl.col("name")),
    )


def _pair_keys(pairs: pl.DataFrame) -> pl.Series:
    """Equal for the same row, and names that differ only in case, accents, spacing and punctuation."""
    return pairs["row"].cast(pl.String) + ":" + pairs["folded"].str.replace_all(" ", "")


def _lost_aliases(store: Store, aliases: pl.DataFrame) -> pl.Series:
    """An entity that still has a name with the same spelling keeps its labels for it."""
    lost = _pair_keys(aliases.with_columns(folded=_folded(aliases["alias"].to_list())))
    return lost.filter(~lost.is_in(_pair_keys(_names(store, aliases["row"].unique().to_numpy())).implode()))


def _erased_names(old: Store, new: Store, removed: Array, held: HeldLabels) -> pl.DataFrame:
    """The names of the `removed` rows that occur in some label, and that no entity has any more."""
    names = _names(old, removed).filter(pl.col("folded") != " ")
    others = held.where(lambda _, rows: ~np.isin(rows, removed))
    labelled = _folded([*others.table()["name"], *others.precedents.surfaces()])
    found = labelled.str.extract_many(names["folded"].implode(), overlapping=True).explode()
    names = names.filter(pl.col("folded").is_in(found.implode()))
    if names.is_empty():
        return names
    documents = [Document(name, [Mention(0, len(name))]) for name in names["name"].unique()]
    namesakes = [id for [ids] in list_candidates(new, None, documents) for id in ids]
    return names.join(_names(new, np.unique(new.find(namesakes))), on="folded", how="anti")


def _repeats_a_name(store: Store, labels: pl.DataFrame, erased: pl.DataFrame) -> Array:
    """Which labels of no entity or of other entities hold an `erased` name.

    Another entity may rightly go by a removed one's alias, or by a word of its own name. So its label is
    only marked for the removed entity's own name, and a name of one word must be the whole label.
    """
    found = pl.col("folded").str.extract_many(erased["folded"].implode(), overlapping=True)
    hits = labels.with_row_index("place").with_columns(found=found).explode("found").drop_nulls("found")
    is_own = pl.col("found").is_in(erased.filter("is_own")["folded"].implode())
    is_plain = (pl.col("found") == pl.col("folded")) | (pl.col("found").str.count_matches(" ") > 2)
    hits = hits.filter((pl.col("row") < 0) | (is_own & is_plain))
    theirs = _names(store, np.unique(hits.filter(pl.col("row") >= 0)["row"].to_numpy())).select(
        "row", theirs="folded"
    )
    shared = hits.join(theirs, on="row").filter(pl.col("theirs").str.contains(pl.col("found"), literal=True))
    marked = hits.join(shared, on=["place", "found"], how="anti")["place"]
    return np.isin(np.arange(len(labels)), marked.to_numpy())
