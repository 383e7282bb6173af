"""Turn a corpus into the documents that `suggest` returns. `choice` picks the mentions."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby, tee

from ducklink._core import progress
from ducklink.errors import InputError
from ducklink.formats.corpus.jsonl import link_to_json
from ducklink.kb.store import Store
from ducklink.records import Document, Link, Mention
from ducklink.suggestion.choice import MIN_SCORE, Pick, choose
from ducklink.suggestion.names import names_of

LinkMany = Callable[..., Iterable[Sequence[Link]]]

_ALTERNATIVES = 5


def suggest(store: Store, link_many: LinkMany, documents: Iterable[Document], count: int) -> list[Document]:
    """The documents that hold a pick, in the order given, each with only its picks, unlabelled."""
    if count < 1:
        raise InputError(f"count is {count}. Give 1 or more.")
    picks = enumerate(choose(_linked(link_many, documents), partial(names_of, store), count), 1)
    in_order = sorted(picks, key=lambda ranked: (ranked[1].position, ranked[1].link.start))
    suggested = []
    for _, own in groupby(in_order, lambda ranked: ranked[1].position):
        ranked = list(own)
        mentions = [_mention(rank, pick) for rank, pick in ranked]
        suggested.append(replace(ranked[0][1].document, mentions=mentions, partial=True))
    return suggested


def _linked(link_many: LinkMany, documents: Iterable[Document]) -> Iterator[tuple[Document, Sequence[Link]]]:
    asked, answered = tee(documents)
    answers = link_many(asked, top_k=_ALTERNATIVES, min_score=MIN_SCORE)
    with progress.task("Documents read") as advance:
        for links, document in zip(answers, answered, strict=True):
            yield document, links
            advance(1)


def _mention(rank: int, pick: Pick) -> Mention:
    """The linker's answer is only listed, since an `entity` would pass for a label."""
    given = pick.document.mentions[pick.place] if pick.document.mentions else None
    extra = {key: value for key, value in (given.extra if given else {}).items() if key != "reject"}
    extra |= {"rank": rank, "occurrences": pick.occurrences}
    extra["alternatives"] = link_to_json(pick.link).get("alternatives", [])
    return Mention(pick.link.start, pick.link.end, None, given.candidates if given else None, extra)
