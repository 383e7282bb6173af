"""Who is measured, what each needs installed, and how each was set up."""

from dataclasses import dataclass

TORCH = "torch==2.13.0"


@dataclass(frozen=True)
class System:
    name: str
    setup: str
    """Printed under the tables: every choice that bears on the figures."""
    requirements: tuple[str, ...] = ()
    """None at all means the interpreter that runs the benchmark."""
    sampled: bool = False
    """Whether it is too slow for a whole test split."""

    @property
    def module(self) -> str:
        return f"benchmarks.peers.with_{self.name.replace('-', '_')}"


DUCKLINK = System(
    "ducklink",
    "The linkers as they are in `--linkers`, with NIL off for gold spans and on for raw text. The shipped "
    "weights of an untrained linker need no labels from its user, but were fitted with labels.",
)

PEERS = {
    peer.name: peer
    for peer in (
        System(
            "spacy",
            "`EntityLinker` on a blank pipeline with a sentencizer, and case-folded look-up. Without labels "
            "it can only use the prior. With them it uses context: the default model, trained for 3 epochs, "
            "against 128-dimensional random projections of the TF-IDF of names and descriptions.",
            ("spacy==3.8.21", "scikit-learn"),
        ),
        System(
            "scispacy",
            "Its abbreviation detector and candidate generator (TF-IDF of character 3-grams), with no "
            "threshold and ties broken by the prior. Exact search stands in for its HNSW index, which takes "
            "far longer to build: that can only help its accuracy, but the speed is not that of HNSW.",
            ("scispacy==0.6.2", "sparse-dot-topn"),
        ),
        System(
            "gilda",
            "A `Grounder` over all names. It has no priors, so the likeliest sense of each name is marked "
            "`curated`. It gets no context: its disambiguation models are for its own biomedical terms.",
            ("gilda==1.6.1",),
        ),
        System(
            "entity-linkings",
            "Its prior retriever, built with a shortcut past its row-by-row dictionary look-ups. Its dual "
            "encoders and rerankers, which fine-tune a transformer and may be more accurate, are not run.",
            ("entity-linkings==0.3.0", "httpx", TORCH),
        ),
        System(
            "sentence-transformers",
            "all-MiniLM-L6-v2 encodes the text around each ambiguous mention and reranks the senses of its "
            "name, with one weight against the prior tuned on a sample of dev. Only the entities that the "
            "samples need are encoded, beforehand; the build time is projected to the whole KB.",
            ("sentence-transformers==6.3.0", TORCH),
            sampled=True,
        ),
    )
}
