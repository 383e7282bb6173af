"""Write a seeded synthetic knowledge base with the real wiki KB hidden inside it.

    python -m benchmarks.synthetic --data FOLDER --entities 6000000 --out KB

Words, names and degrees are Zipfian. Synthetic entities live in topics, which most of their edges stay in.
"""

import argparse
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from ducklink._core.arrays import Array, offsets_of

EDGES_PER_ENTITY = 100 / 6
MOST_REAL = 0.6
"""A small KB holds only a sample of the real one, of at most this share of its size."""
NAMESAKES = 0.03
"""The share of synthetic entities that bear a real entity's name; the better known, the likelier."""
EDGES_TO_REAL, EDGES_ACROSS_TOPICS, TYPED_EDGES = 0.01, 0.2, 0.3
_TOPIC = 2_000
_CHUNK = 100 * _TOPIC
_SYLLABLES = [
    start + vowel + end for start in "bdfghklmnprstvz" for vowel in "aeiou" for end in ("", "n", "r")
]


def zipf(random: np.random.Generator, size: int, count: int) -> Array:
    """Ranks below `count`, each with a chance of about 1 / (rank + 1)."""
    return np.minimum(((count + 1.0) ** random.random(size)).astype(np.int64) - 1, count - 1)


def real_tables(folder: Path, most: int, seed: int) -> dict[str, pl.DataFrame]:
    tables = {name: pl.read_parquet(folder / f"{name}.parquet") for name in ("entities", "aliases", "edges")}
    if len(tables["entities"]) > most:
        tables["entities"] = tables["entities"].sample(most, seed=seed)
        for name, column in (("aliases", "entity"), ("edges", "subject")):
            tables[name] = tables[name].filter(pl.col(column).is_in(tables["entities"]["id"].implode()))
    return tables | {"relations": pl.read_parquet(folder / "relations.parquet")}


def _joined(words: pa.Array, picks: Array, lengths: Array, separator: str = " ") -> pl.Series:
    lists = pa.LargeListArray.from_arrays(offsets_of(lengths), words.take(picks))
    return pl.Series(pc.binary_join(lists, pa.scalar(separator, pa.large_string())))


def _arrow(texts: pl.Series) -> pa.Array:
    return texts.rechunk().to_arrow(compat_level=pl.CompatLevel.oldest())


def _running_words(texts: pl.Series) -> pl.Series:
    """With repeats, so that a uniform draw has the words' real frequencies."""
    return texts.str.extract_all(r"\w+").explode().drop_nulls()


class Generator:
    def __init__(self, real: dict[str, pl.DataFrame], count: int, edges: int, seed: int) -> None:
        self.random, self.real, self.count = np.random.default_rng(seed), real, count
        self.mean_degree = edges / count
        entities = real["entities"]
        lengths = self.random.integers(2, 5, max(count // 4, 100))
        syllables = self.random.integers(len(_SYLLABLES), size=lengths.sum())
        invented = _joined(_arrow(pl.Series(_SYLLABLES)), syllables, lengths, "").str.to_titlecase()
        self.invented = len(invented)
        own = entities["name"].str.replace(r"\s*\(.*$|,\s.*$", "")
        prose = entities["description"].sample(min(len(entities), 50_000), seed=seed)
        self.name_words, self.text_words = (
            _arrow(pl.concat([invented, _running_words(texts)])) for texts in (own, prose)
        )
        linked = real["edges"]["object"]
        self.real_objects = linked.filter(linked.is_in(entities["id"].implode()))
        self.real_names = pl.concat([own, self.real_objects.replace_strict(entities["id"], own)])
        self.by_fame = self.random.permutation(count)

    def _phrases(self, words: pa.Array, lengths: Array, invented_share: float) -> pl.Series:
        """A phrase of one word is always invented, so that namesakes of real entities stay as stated."""
        size = lengths.sum()
        is_invented = (self.random.random(size) < invented_share) | np.repeat(lengths == 1, lengths)
        real = self.random.integers(self.invented, len(words), size)
        return _joined(words, np.where(is_invented, zipf(self.random, size, self.invented), real), lengths)

    def _names(self, size: int) -> pl.Series:
        return self._phrases(
            self.name_words, self.random.choice([1, 2, 3, 4], size, p=[0.2, 0.45, 0.25, 0.1]), 0.5
        )

    def _drawn(self, values: pl.Series, size: int) -> pl.Series:
        return values.gather(self.random.integers(len(values), size=size))

    def entities(self, numbers: Array) -> pl.DataFrame:
        size = len(numbers)
        namesakes = self._drawn(self.real_names, size) + " (" + self._names(size) + ")"
        names = namesakes.zip_with(pl.Series(self.random.random(size) < NAMESAKES), self._names(size))
        texts = self._phrases(self.text_words, self.random.integers(10, 61, size), 0.04)
        return pl.DataFrame({"id": _ids(numbers), "name": names, "description": names + " is " + texts + "."})

    def aliases(self, numbers: Array) -> pl.DataFrame:
        size = int(0.7 * len(numbers))
        owners = self.random.choice(numbers, size)
        counts = self.random.zipf(2.2, size) - 1
        return pl.DataFrame({"entity": _ids(owners), "alias": self._names(size), "count": counts})

    def edges(self, numbers: Array) -> pl.DataFrame:
        """Distinct edges: more are drawn than wanted, because the likeliest objects repeat."""
        wanted = round(self.mean_degree * len(numbers))
        size = 3 * wanted // 2
        weights = np.minimum(self.random.pareto(1.5, len(numbers)) + 0.2, 100)
        subjects = np.repeat(numbers, self.random.multinomial(size, weights / weights.sum()))
        near = np.minimum(subjects // _TOPIC * _TOPIC + zipf(self.random, size, _TOPIC), self.count - 1)
        far = self.by_fame[zipf(self.random, size, self.count)]
        pairs = np.sort(subjects << 32 | np.where(self.random.random(size) < EDGES_ACROSS_TOPICS, far, near))
        pairs = pairs[np.append(True, pairs[1:] != pairs[:-1])]
        pairs = pairs[np.sort(self.random.permutation(len(pairs))[:wanted])]
        size, relations = len(pairs), self.real["relations"]["id"]
        to_real, typed = (
            pl.Series(self.random.random(size) < share) for share in (EDGES_TO_REAL, TYPED_EDGES)
        )
        return pl.DataFrame().select(
            subject=_ids(pairs >> 32),
            relation=pl.when(typed).then(relations.gather(zipf(self.random, size, len(relations)))),
            object=self._drawn(self.real_objects, size).zip_with(to_real, _ids(pairs & 0xFFFFFFFF)),
        )


def _ids(numbers: Array) -> pl.Series:
    return "syn:" + pl.Series(numbers).cast(pl.String)


def generate(real_kb: Path, out: Path, entities: int, seed: int = 0) -> None:
    """Each table becomes a folder of Parquet files, the real rows in the first."""
    real = real_tables(real_kb, int(MOST_REAL * entities), seed)
    count = entities - len(real["entities"])
    generator = Generator(real, count, round(EDGES_PER_ENTITY * entities) - len(real["edges"]), seed)
    for name, table in real.items():
        (out / name).mkdir(parents=True)
        table.write_parquet(out / name / "000.parquet")
    for number, start in enumerate(range(0, count, _CHUNK), 1):
        numbers = np.arange(start, min(start + _CHUNK, count))
        for name in ("entities", "aliases", "edges"):
            getattr(generator, name)(numbers).write_parquet(
                out / name / f"{number:03}.parquet", compression="lz4"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds wiki/kb")
    parser.add_argument("--entities", type=int, default=6_000_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, required=True)
    arguments = parser.parse_args()
    generate(arguments.data / "wiki" / "kb", arguments.out, arguments.entities, arguments.seed)


if __name__ == "__main__":
    main()
