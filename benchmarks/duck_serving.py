"""A transformer linker on aida-test: its speed beside sentence-transformers, and what quantising costs.

python -m benchmarks.duck_serving --data FOLDER --linker FOLDER [--model NAME]

Times are CPU time on one thread. Every pass of sentence-transformers has the same length, so a sample of
them is timed and scaled to all the mentions.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import torch
from sentence_transformers import SentenceTransformer

from benchmarks.duck import accuracy
from ducklink import Document, Linker, Mention
from ducklink._core.arrays import best_in_lists, owners_of
from ducklink.candidates.generation import generate
from ducklink.encoders.scorer import ROLE
from ducklink.formats.corpus.reading import read_documents
from ducklink.methods.duck.presets import PRESETS
from ducklink.training.biencoder.model import make_model
from ducklink.training.biencoder.relations import choose_types
from ducklink.training.examples import read_examples

TOKENS, SAMPLE = 128, 480


def linking_seconds(linker: Linker, documents: list[Document]) -> float:
    spans = [Document(d.text, [Mention(m.start, m.end) for m in d.mentions]) for d in documents]
    linker.warm_up()
    start = time.process_time()
    list(linker.link_many(spans, threads=1))
    return time.process_time() - start


def per_mention_seconds(name: str, documents: list[Document]) -> float:
    """Encoding alone. A short document is repeated, so that each pass has all its tokens."""
    model = SentenceTransformer(name, device="cpu")
    model.max_seq_length = TOKENS
    contexts = [
        (d.text[max(m.start - 300, 0) :] + f" {d.text}" * 20)[:900] for d in documents for m in d.mentions
    ]
    sample = contexts[:: len(contexts) // SAMPLE]
    model.encode(sample[:32])
    start = time.process_time()
    model.encode(sample)
    return (time.process_time() - start) * len(contexts) / len(sample)


def exact_accuracy(linker: Linker, documents: list[Document]) -> float:
    """With the float32 weights in torch, for mentions and entities alike."""
    store, settings = linker.store, PRESETS["transformer"]
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    towers = make_model(
        store, settings, choose_types(store, 0, 0, 0), store.snapshot.parts[ROLE], device
    ).towers
    right = labelled = 0
    for examples in read_examples(store, documents, given=True):
        found = generate(store, None, examples.queries)
        rows, places = np.unique(found.rows, return_inverse=True)
        mentions = towers.mention_vectors(towers.read(examples), settings.transformer.context)
        products = (mentions[owners_of(found.offsets)] * towers.entity_vectors(rows)[places]).sum(axis=1)
        right += examples.is_gold(found.offsets, found.rows)[
            best_in_lists(products, found.offsets, 1)[1]
        ].sum()
        labelled += np.count_nonzero(np.diff(examples.gold.offsets))
    return 100 * right / labelled


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--linker", type=Path, required=True, help="trained with --preset transformer")
    parser.add_argument("--model", default=PRESETS["transformer"].transformer.model)
    args = parser.parse_args()
    torch.set_num_threads(1)
    linker, documents = (
        Linker.load(args.linker),
        list(read_documents([args.data / "wiki/aida-test.jsonl.gz"])),
    )
    served = accuracy(linker, documents, lists=True, threads=8)
    print(f"Given candidates: {served} quantised, {exact_accuracy(linker, documents):.1f} in float32")
    ours, theirs = linking_seconds(linker, documents), per_mention_seconds(args.model, documents)
    print(
        f"Span pooling {ours:.1f} s; sentence-transformers {theirs:.0f} s, {theirs / ours:.1f} times as long"
    )


if __name__ == "__main__":
    main()
