"""Train the default method on a few labels: remember them, and leave the networks as they are.

Networks that are fitted on a few documents learn those documents, and get worse on all others.
"""

from ducklink.encoders.scorer import ROLE as BIENCODER_ROLE
from ducklink.features.registry import BI_ENCODER, in_families
from ducklink.methods.hybrid.method import scorer_of
from ducklink.ranking.ranker import Ranker
from ducklink.training.job import Job
from ducklink.training.memory import remember, save_memory

_RANKING, _LISTED = {"label_paraphrase": 2.5}, {"label_paraphrase": 1.0}
"""Precedents decide the labelled names themselves. These weights carry a label to names that resemble it."""


def remember_only(job: Job, without: tuple[str, ...]) -> list[str]:
    """`without` are the families of features to leave out."""
    store = job.store
    if BI_ENCODER in without or scorer_of(store) is None:
        job.draft.drop(BIENCODER_ROLE)
        without = (*without, BI_ENCODER)
    ranker = Ranker.load(store.snapshot.parts["ranker"])
    local, *rounds = ranker.passes
    if "label_similarity" not in local.inputs:  # Or else an earlier fit has weighed the labels.
        ranker = Ranker((local.with_inputs(_RANKING), *rounds), ranker.confidence.with_inputs(_LISTED))
    ranker = ranker.changed(lambda model: model.without_inputs(in_families(model.inputs, without)))
    ranker.save(job.draft.new_part("ranker"))
    save_memory(job.draft.new_part("labels"), store, remember(store, job.learnt))
    unused = " Dev is not used." if job.dev and not job.held_out else ""
    return [f"The labels are remembered. They are too few to refit the networks on.{unused}"]
