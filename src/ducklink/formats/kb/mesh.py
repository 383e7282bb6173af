"""MeSH's RDF, in which a record has concepts, and each concept has terms. Only the record is an entity."""

import polars as pl

from ducklink.formats.kb.rdf_vocabulary import Role, iris

_TERM = iris("meshv:Term")[0]


def gathered(facts: pl.LazyFrame) -> pl.LazyFrame:
    """Facts that give each record the names and the scope note of its parts, and mark those as parts."""
    role = pl.col("role")
    parts = facts.filter(role == Role.PART.value).select("subject", part="value", place="rank")
    inner = parts.join(parts, left_on="part", right_on="subject").select(
        "subject", "place", part="part_right"
    )
    owned = pl.concat([parts, inner], how="diagonal").join(
        parts, left_on="subject", right_on="part", how="anti"
    )
    texts = facts.filter(role.is_in([Role.NAME.value, Role.ALIAS.value, Role.DESCRIPTION.value]))
    moved = owned.join(texts, left_on="part", right_on="subject").select(
        "subject",
        "value",
        role=role.replace(Role.NAME.value, Role.ALIAS.value),
        rank=pl.col("rank") + pl.col("place"),
    )
    marks = parts.select(subject="part", role=pl.lit(Role.TYPE.value, pl.Int8), value=pl.lit(_TERM))
    return pl.concat([moved, marks], how="diagonal")
