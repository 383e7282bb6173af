"""An ontology's related, broad and narrow synonyms, which yield to the names and exact synonyms of others."""

import polars as pl

from ducklink.formats.kb.spill import Spill

INEXACT = pl.Schema({"id": pl.String(), "alias": pl.String()})


def add_inexact_synonyms(synonyms: pl.LazyFrame, spill: Spill) -> None:
    """Add them as aliases, once the terms are in `spill`, unless the words are exactly another term."""
    if synonyms.head(1).collect().is_empty():
        return
    synonyms = synonyms.with_columns(key=_key(pl.col("alias")))
    names = pl.concat_list("name", pl.col("aliases").fill_null([]))
    exact = spill.scan("entities").select("id", key=names).explode("key").with_columns(_key(pl.col("key")))
    taken = synonyms.join(exact, "key", "semi").join(exact, ["id", "key"], "anti").collect(engine="streaming")
    spill.left_out("inexact synonyms that are another term's name or exact synonym", len(taken))
    kept = synonyms.join(taken.lazy(), ["id", "key"], "anti", maintain_order="left")
    spill.add("entities", kept.group_by("id", maintain_order=True).agg(aliases="alias"))


def _key(name: pl.Expr) -> pl.Expr:
    """Letter case counts only in an acronym: CAT is not cat."""
    return pl.when(name == name.str.to_uppercase()).then(name).otherwise(name.str.to_lowercase())
