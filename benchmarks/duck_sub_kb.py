"""Transformers on a small part of the wiki KB: beside the static bi-encoder, or a few steps of `paper`.

python -m benchmarks.duck_sub_kb --data FOLDER --linkers FOLDER [--presets NAME...] [--model NAME]

The sub-KB holds the gold entity and the heaviest given candidates of each AIDA mention that is used.
It is far easier than the whole KB, so its figures compare only with each other.
"""

import time
from pathlib import Path

import polars as pl

from benchmarks.duck import accuracy
from ducklink import Document, Linker
from scripts.worlds import Worlds

TRAIN_DOCUMENTS, DEV_DOCUMENTS, CANDIDATES = 100, 15, 4
_ONE_STAGE = {"second": {"epochs": 0}, "third": {"epochs": 0}, "small_corpus": 0}
_FEW_STEPS = {"steps": 20, "warmup": 5}
CONFIGS = {
    "default": {},
    "transformer": _ONE_STAGE
    | {"first": {"batch": 16, "priors": 1, "drawn": 0, "warmup": 10}, "types": {"extra_entities": 4}},
    "paper": dict.fromkeys(("first", "second", "third"), _FEW_STEPS) | {"dev_mentions": 30},
}


def build_sub_kb(kb: Path, documents: list[Document], out: Path, threads: int) -> Linker:
    ids = set()
    for mention in (mention for document in documents for mention in document.mentions):
        weights = mention.candidates or {}
        ids |= {*mention.gold, *sorted(weights, key=weights.get, reverse=True)[:CANDIDATES]}
    tables = {"relations": pl.read_parquet(kb / "relations.parquet")}
    for name, column in (("entities", "id"), ("aliases", "entity"), ("edges", "subject")):
        tables[name] = pl.read_parquet(kb / f"{name}.parquet").filter(pl.col(column).is_in(ids))
    return Linker.build(tables, out=out, threads=threads)


def main() -> None:
    parser = Worlds.parser(__doc__)
    parser.add_argument("--presets", nargs="+", choices=CONFIGS, default=["default", "transformer"])
    parser.add_argument("--model", help="in place of the preset's transformer")
    parser.add_argument("--test-documents", type=int, help="score only the first so many")
    parser.add_argument("--threads", type=int, default=2)
    args = parser.parse_args()
    worlds = Worlds(args.data, args.linkers)
    train, dev, test = (worlds.documents("wiki", f"aida-{split}") for split in ("train", "dev", "test"))
    train, dev = train[:TRAIN_DOCUMENTS], dev[:DEV_DOCUMENTS]
    source = build_sub_kb(
        args.data / "wiki" / "kb", [*train, *dev, *test], args.linkers / "sub-kb", args.threads
    )
    print(source)
    for preset in args.presets:
        model = {"transformer": {"model": args.model}} if args.model and preset != "default" else {}
        options = {"preset": preset, "config": CONFIGS[preset] | model, "threads": args.threads}
        start = time.perf_counter()
        linker = source.train(train, dev, out=args.linkers / f"sub-kb-{preset}", method="duck", **options)
        print(f"{preset}: trained in {time.perf_counter() - start:.0f} s\n{linker.report}")
        score = accuracy(linker, test[: args.test_documents], lists=True, threads=args.threads)
        print(f"aida-test, given candidates: {score}\n")


if __name__ == "__main__":
    main()
