"""Read and check the labelled documents of a training run."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from os import PathLike

import numpy as np

from ducklink._core.progress import counted
from ducklink.errors import InputError
from ducklink.formats.corpus.options import CorpusOptions
from ducklink.formats.corpus.reading import corpus_files, read_documents
from ducklink.kb.store import Store
from ducklink.records import Document
from ducklink.training.examples import PartlyLabelled, gold_rows, has_only_unlabelled

Corpus = str | PathLike[str] | Iterable[str | PathLike[str] | Document]

_HELD_OUT_SHARE, _HELD_OUT_MENTIONS = 0.1, 5_000


def read_labelled(corpus: Corpus, options: CorpusOptions | None) -> list[Document]:
    """The documents of a path, or of any number of paths and `Document`s. Each must have `mentions`."""
    items = [corpus] if isinstance(corpus, str | PathLike) else list(corpus)
    documents: list[Document] = []
    for item in items:
        if isinstance(item, Document):
            documents.append(item)
        else:
            files = corpus_files([item], options or CorpusOptions(), labelled=True)
            documents += _checked(read_documents(files, options), item)
    return _checked(documents, None) if items else []


def _checked(documents: Iterable[Document], path: str | PathLike[str] | None) -> list[Document]:
    labelled = list(documents)
    if all(document.mentions is None for document in labelled):
        raise InputError("There is no labelled mention here. Give documents with mentions.", path=path)
    for number, document in enumerate(labelled, 1):
        if document.mentions is None:
            raise InputError(
                f'Document {number} is not labelled. Leave it out, or give it "mentions": [] if it has none.',
                path=path,
            )
    return labelled


def describe_labels(store: Store, documents: Sequence[Document], role: str, *, entities_needed: bool) -> str:
    """The report's line on what is labelled and what is not. It is an error if no labelled id is in the KB.

    Without `entities_needed`, labels that only say what not to link are enough.
    """
    rejected = sum(mention.rejected for document in documents for mention in document.mentions or ())
    has_negatives = rejected or any(not (document.mentions or document.partial) for document in documents)
    unlabelled = sum(mention.is_unlabelled for document in documents for mention in document.mentions or ())
    documents = set_aside_unlabelled(documents)
    labels = [mention.gold for document in documents for mention in document.mentions or ()]
    if not labels and (entities_needed or not has_negatives):
        raise InputError(
            f"None of the {role} mentions has a label. Give each its `entity`, "
            "or for a table pass --label-column."
        )
    known = np.diff(gold_rows(store, documents).offsets) > 0
    outside = [ids[0] for ids, found in zip(labels, known, strict=True) if ids and not found]
    if not known.any() and (entities_needed or outside):
        example = store.values("id", store.base.names.entities[:1])[0]
        seen = f"a label reads {outside[0]!r}" if outside else "no mention has an entity"
        raise InputError(
            f"None of the {role} labels is in the KB: {seen}, and an id of the KB reads {example!r}. "
            "Use the KB's ids, or list the labels' ids in its other_ids column."
        )
    sizes = counted(len(labels), "mentions"), counted(len(documents), "documents")
    summary = f"{role.capitalize()}: {' in '.join(sizes)}"
    if len(outside) == 1:
        summary += f"; 1 label is outside the KB ({outside[0]!r}) and counts as NIL"
    elif outside:
        summary += (
            f"; {len(outside):,} name an entity outside the KB (such as {outside[0]!r}) and count as NIL"
        )
    if rejected:
        summary += f"; {counted(rejected, 'spans')} rejected"
    if unlabelled == 1:
        summary += "; 1 more has no label and was skipped"
    elif unlabelled:
        summary += f"; {unlabelled:,} more have no label and were skipped"
    return summary + "."


def set_aside_unlabelled(documents: Iterable[Document]) -> list[Document]:
    """The documents as trainers take them: `mentions` holds only those labelled with an entity or NIL.

    Unlabelled mentions are kept for mention detection, which learns only from documents that are not partial.
    """
    kept = []
    for document in documents:
        mentions = document.mentions or ()
        labelled = [mention for mention in mentions if mention.gold is not None and not mention.rejected]
        unlabelled = [mention for mention in mentions if mention.is_unlabelled]
        if len(labelled) == len(mentions):
            kept.append(document)
        elif unlabelled and not document.partial:
            kept.append(
                PartlyLabelled(document.text, labelled, document.id, False, document.extra, unlabelled)
            )
        elif len(unlabelled) < len(mentions) or not document.partial:
            kept.append(replace(document, mentions=labelled))
    return kept


def describe_held_out(dev: Sequence[Document]) -> list[str]:
    verb = "was" if len(dev) == 1 else "were"
    return [f"{len(dev):,} of these documents {verb} held out for tuning."] * bool(dev)


def hold_out(documents: Sequence[Document], seed: int) -> tuple[list[Document], list[Document]]:
    """Split off a tenth of the documents, or fewer where that is more mentions than tuning needs."""
    pool = np.flatnonzero([not has_only_unlabelled(document) for document in documents])
    order = np.random.default_rng(seed).permutation(pool)[: int(_HELD_OUT_SHARE * len(pool))]
    mentions = np.cumsum([len(documents[place].mentions or ()) for place in order])
    held = set(order[: np.searchsorted(mentions, _HELD_OUT_MENTIONS) + 1].tolist())
    return [d for i, d in enumerate(documents) if i not in held], [documents[i] for i in sorted(held)]
