import random

import polars as pl

from ducklink.formats.kb import spill


def test_ranges_rise_keep_order_and_stay_small_beside_a_frequent_key(tmp_path, monkeypatch):
    monkeypatch.setattr(spill, "RANGE_ROWS", 100)
    monkeypatch.setattr(spill, "_MAX_RANGES", 3)
    keys = [*range(1000), *[400] * 1000]
    random.Random(0).shuffle(keys)
    rows = pl.DataFrame({"key": keys}).with_row_index()
    pieces = list(spill.in_ranges(rows.lazy(), "key", tmp_path))
    assert pl.concat(piece.sort("key", maintain_order=True) for piece in pieces).equals(
        rows.sort("key", "index")
    )
    assert max(piece["key"].n_unique() for piece in pieces) <= 150
    assert not list(tmp_path.iterdir())
