"""Train the default method with no labels: a bi-encoder learns from what the KB says about itself."""

from collections.abc import Sequence
from dataclasses import replace

from ducklink.encoders.scorer import ROLE, load_scorer
from ducklink.errors import InputError, require_extra
from ducklink.methods.hybrid.biencoders import FOR_HYBRID
from ducklink.methods.hybrid.method import Hybrid
from ducklink.ranking.ranker import Ranker, Unranked
from ducklink.storage.parts import Part
from ducklink.training.distant_supervision import distant_labels
from ducklink.training.examples import Examples, read_examples
from ducklink.training.job import Job

MENTIONS = 40_000
_FEATURE = "biencoder_margin"
_WEIGHTS = (0.5, 0.0, 1.0, 2.0)
"""What the bi-encoder may count for. The first stands unless dev documents favour another.

It cannot be fitted on the KB's own labels: they are the names and edges that the ranker already reads.
"""


def train_from_kb(job: Job) -> list[str]:
    require_extra("train", "torch", "accelerate")
    from ducklink.training.biencoder.fitting import fit_static

    store = job.store
    if "labels" in store.snapshot.parts:
        raise InputError(
            f"{store.snapshot.path} has learnt from labels, which the KB alone cannot improve on. "
            "Give --train, or start from the linker that `ducklink build` wrote."
        )
    documents, folder = distant_labels(store, job.seed, MENTIONS), job.draft.new_part(ROLE)
    fit_static(job, documents, folder, settings=replace(FOR_HYBRID, afresh=True))
    method = Hybrid.trained(
        Ranker.load(store.snapshot.parts["ranker"]), None, load_scorer(store, Part(folder))
    )
    dev = [
        (part, method.candidates(part.tokenised, part.spans, part.queries))
        for part in read_examples(store, job.dev)
    ]
    right = {weight: _right_answers(_weighing(method.ranker, weight), dev) for weight in _WEIGHTS}
    weight = max(_WEIGHTS, key=right.__getitem__)
    _weighing(method.ranker, weight).save(job.draft.new_part("ranker"))
    mentions = sum(len(document.mentions or ()) for document in documents)
    lines = [
        f"A bi-encoder learnt from {mentions:,} mentions in the KB's descriptions, relations and aliases."
    ]
    if dev:
        lines += [f"The linker gets {right[weight]:,} dev mentions right, against {right[0.0]:,} without it."]
    return lines


def _weighing(ranker: Ranker, weight: float) -> Ranker:
    local, *rounds = ranker.passes
    return replace(ranker, passes=(local.without_inputs([_FEATURE]).with_inputs({_FEATURE: weight}), *rounds))


def _right_answers(ranker: Ranker, dev: Sequence[tuple[Examples, Unranked]]) -> int:
    right = 0
    for examples, unranked in dev:
        best = ranker.rank(unranked).best(1)
        right += int(examples.is_gold(best.lists.offsets, best.rows).sum())
    return right
