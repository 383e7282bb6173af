"""Synthetic knowledge bases of extreme shapes. In each, the entity "0" is called Springfield."""

from collections.abc import Callable

import numpy as np
import polars as pl

NAME = "Springfield"


def _numbers(count: int) -> pl.Series:
    return pl.Series(np.arange(count)).cast(pl.String)


def star(edges: int) -> list[pl.DataFrame]:
    """Springfield contains every odd node, and every even node is near it."""
    numbers = _numbers(edges + 1)
    names = ("Node " + numbers).scatter(0, NAME)
    outwards = pl.DataFrame({"subject": "0", "relation": "contains", "object": numbers[1::2]})
    inwards = pl.DataFrame({"subject": numbers[2::2], "relation": "near", "object": "0"})
    return [pl.DataFrame({"id": numbers, "name": names}), pl.concat([outwards, inwards])]


def namesakes(count: int) -> list[pl.DataFrame]:
    return [pl.DataFrame({"id": _numbers(count), "name": NAME})]


ODD_KBS: dict[str, Callable[[], list[pl.DataFrame]]] = {
    "twenty": lambda: star(19),
    "namesakes": lambda: namesakes(10_000),
    "hub": lambda: star(1_000_000),
}
