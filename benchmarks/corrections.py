"""What a few labels do: whether corrections hold, and whether labels harm the linking of other text."""

import shutil
import tempfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import numpy as np

from benchmarks.tables import print_table
from benchmarks.worlds import linked
from ducklink import Document, Link, Linker, Mention
from scripts.worlds import WORLDS, Worlds

SIX = ("cells", "threats", "phenotypes", "goroda", "diseases", "places")
SIZES, DRAWS, CORRECTIONS = (1, 3, 10, 40), 5, 40
_MARKED_IN_PARTIAL, _EXCERPT, _LIKE_CASES = 3, 60, 5

Case = tuple[str, Mention]
"""A text, and how one span of it should come out."""


def holds(linker: Linker, mention: Mention, links: Sequence[Link]) -> bool:
    answer = next(
        (link.entity for link in links if (link.start, link.end) == (mention.start, mention.end)), None
    )
    return answer in ({*linker.resolve(mention.gold or ())} - {None} or {None})


def mistakes(linker: Linker, documents: Sequence[Document]) -> Iterator[Case]:
    """Missed and wrong links in raw text, and false ones, which are rejected. Nested labels are left out."""
    for document, links in zip(documents, linker.link_many([d.text for d in documents]), strict=True):

        def overlaps(span: Mention | Link, marked: Sequence[Mention] = document.mentions) -> int:
            return sum(other.start < span.end and span.start < other.end for other in marked)

        wrong = [m for m in document.mentions if overlaps(m) == 1 and not holds(linker, m, links)]
        false = [Mention(link.start, link.end, rejected=True) for link in links if not overlaps(link)]
        yield from ((document.text, mention) for mention in [*wrong, *false * (not document.partial)])


def moved(before: str, words: str, after: str, mention: Mention) -> Case:
    return before + words + after, replace(mention, start=len(before), end=len(before) + len(words))


def excerpt(text: str, mention: Mention) -> Case:
    """The mention with some words on either side, in another text."""
    before = text[max(mention.start - _EXCERPT, 0) : mention.start]
    after = text[mention.end : mention.end + _EXCERPT]
    return moved(
        f"A note was added. {before}", text[mention.start : mention.end], f"{after} That is all.", mention
    )


def edited(text: str, mention: Mention) -> Case:
    """The whole text, with a word put in on either side of the mention."""
    words = text[mention.start : mention.end]
    return moved(f"{text[: mention.start]} also ", words, f" too {text[mention.end :]}", mention)


def share_holding(linker: Linker, cases: Sequence[Case]) -> float:
    found = linker.link_many([text for text, _ in cases])
    return 100 * fmean(
        holds(linker, mention, links) for (_, mention), links in zip(cases, found, strict=True)
    )


def correct(
    linker: Linker, documents: Sequence[Document], out: Path
) -> tuple[Linker, list[Case], list[Case]]:
    """Correct mistakes on different words. Like cases are the same mistake in other documents."""
    by_words: dict[str, list[Case]] = {}
    every = list(mistakes(linker, documents))
    for place in np.random.default_rng(0).permutation(len(every)):
        text, mention = every[place]
        by_words.setdefault(text[mention.start : mention.end].casefold(), []).append(every[place])
    corrections, alike = [], []
    for (text, mention), *others in list(by_words.values())[:CORRECTIONS]:
        corrections.append((text, mention))
        alike += [(t, m) for t, m in others if t != text and m.gold == mention.gold][:_LIKE_CASES]
    trained = trained_on(linker, [Document(text, [m], partial=True) for text, m in corrections], out)
    return trained, corrections, alike


def holding(trained: Linker, corrections: Sequence[Case], alike: Sequence[Case]) -> list[float]:
    changes: list[Callable[[str, Mention], Case]] = [lambda *case: case, excerpt, edited]
    variants = [[change(*case) for case in corrections] for change in changes]
    return [share_holding(trained, cases) for cases in (*variants, alike)]


def drawn(documents: Sequence[Document], count: int, seed: int, *, partial: bool) -> list[Document]:
    rng, labelled = np.random.default_rng([seed, count]), [d for d in documents if d.mentions]
    chosen = [labelled[place] for place in rng.permutation(len(labelled))[:count]]
    if not partial:
        return chosen
    kept = [rng.permutation(len(d.mentions))[:_MARKED_IN_PARTIAL] for d in chosen]
    return [
        replace(d, mentions=[d.mentions[place] for place in places], partial=True)
        for d, places in zip(chosen, kept, strict=True)
    ]


def changes_in_f1(
    linker: Linker, train: Sequence[Document], test: list[Document], out: Path, draws: int, *, partial: bool
) -> Iterator[str]:
    """For each number of documents, the mean and the worst change over the draws."""
    before = linked(linker, test, spans=False)["f1"]
    for size in SIZES:
        linkers = (trained_on(linker, drawn(train, size, s, partial=partial), out) for s in range(draws))
        changes = [linked(trained, test, spans=False)["f1"] - before for trained in linkers]
        yield f"{fmean(changes):+.1f} ({min(changes):+.1f})"


def on_unseen_entities(
    linker: Linker, train: Sequence[Document], test: Sequence[Document], out: Path
) -> list[float]:
    """Accuracy with spans on a third of the entities: untrained, and after labels that show none of them."""

    def is_hidden(mention: Mention) -> bool:
        return any(zlib.crc32(id.encode()) % 3 == 0 for id in mention.gold or ())

    shown = [replace(d, mentions=[m for m in d.mentions if not is_hidden(m)]) for d in train]
    asked = [replace(d, mentions=[Mention(m.start, m.end) for m in d.mentions]) for d in test]

    def accuracy(one: Linker) -> float:
        pairs = zip(test, one.link_many(asked, nil=False), strict=True)
        answers = (pair for document, links in pairs for pair in zip(document.mentions, links, strict=True))
        return 100 * fmean(link.entity in one.resolve(m.gold) for m, link in answers if is_hidden(m))

    labels = [*(drawn(shown, size, 0, partial=False) for size in (3, 10)), shown]
    return [accuracy(linker), *(accuracy(trained_on(linker, documents, out)) for documents in labels)]


def trained_on(linker: Linker, documents: Sequence[Document], out: Path) -> Linker:
    shutil.rmtree(out, ignore_errors=True)
    return linker.train(documents, out=out, threads=1)


def main() -> None:
    parser = Worlds.parser(__doc__)
    parser.add_argument("--dev", action="store_true", help="measure on dev, not on test")
    parser.add_argument("--worlds", nargs="+", choices=WORLDS, default=SIX)
    parser.add_argument("--draws", type=int, default=DRAWS)
    parser.add_argument("--only", choices=["holds", "harm", "unseen"])
    arguments = parser.parse_args()
    worlds = Worlds(arguments.data, arguments.linkers)
    headers = {
        "holds": ["Corrections that hold", "same text", "excerpt", "words put in", "like cases"],
        "harm": ["Change in raw F1: mean (worst)", *map(str, SIZES)],
        "unseen": ["Entities that no label showed", "untrained", "3 documents", "10", "all"],
    }

    def rows(table: str, out: Path) -> Iterator[list[object]]:
        for name in arguments.worlds:
            world, linker = WORLDS[name], worlds.linker(name)
            train = worlds.documents(name, world.train[-1])
            test = worlds.documents(name, world.dev[-1] if arguments.dev else world.test[0])
            if table == "holds":
                yield [name, *(f"{share:.1f}" for share in holding(*correct(linker, train, out)))]
            elif table == "unseen":
                yield [name, *(f"{share:.1f}" for share in on_unseen_entities(linker, train, test, out))]
            else:
                for kind, partial in (("complete", False), ("partial", True)):
                    changes = changes_in_f1(linker, train, test, out, arguments.draws, partial=partial)
                    yield [f"{name}, {kind}", *changes]

    with tempfile.TemporaryDirectory(dir=arguments.linkers) as scratch:
        for table in [arguments.only] if arguments.only else headers:
            print_table(headers[table], rows(table, Path(scratch) / "trained"))


if __name__ == "__main__":
    main()
