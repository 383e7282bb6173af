"""Speed from raw text, beside spaCy's tokeniser with a PhraseMatcher over the same names.

The two take turns on one thread. Each figure is the best of a few rounds, in words a CPU second.
"""

from collections.abc import Callable, Sequence

import spacy
from spacy.matcher import PhraseMatcher
from spacy.util import filter_spans

from benchmarks.baselines import Names, names_of
from benchmarks.rates import cpu_seconds
from benchmarks.tables import print_table
from scripts.worlds import WORLDS, Worlds

ROUNDS = 5


def phrase_matcher(names: Names, language: str) -> Callable[[Sequence[str]], object]:
    """The longest matches, whatever their case. It chooses no entity among namesakes."""
    nlp = spacy.blank(language)
    matcher = PhraseMatcher(nlp.vocab, attr="LOWER")
    matcher.add("name", list(nlp.tokenizer.pipe(name for name, _ in names)))
    return lambda texts: [filter_spans(matcher(doc, as_spans=True)) for doc in nlp.pipe(texts)]


def measure(worlds: Worlds, name: str) -> list[str]:
    linker, world = worlds.linker(name), WORLDS[name]
    texts = [document.text for document in worlds.documents(name, world.test[0])]
    match = phrase_matcher(names_of(linker), world.language)
    linker.warm_up()
    systems = (lambda: list(linker.link_many(texts, threads=1)), lambda: match(texts))
    rounds = [[cpu_seconds(system) for system in systems] for _ in range(ROUNDS)]
    words = sum(len(text.split()) for text in texts)
    (ours, theirs), (our_first, their_first) = map(min, zip(*rounds, strict=True)), rounds[0]
    rates = (f"{words / seconds:,.0f}" for seconds in (ours, theirs))
    return [name, *rates, f"{theirs / ours:.2f}", f"{their_first / our_first:.2f}"]


def main() -> None:
    parser = Worlds.parser(__doc__)
    parser.add_argument("--worlds", nargs="+", choices=WORLDS, default=["diseases", "cells", "threats"])
    arguments = parser.parse_args()
    worlds = Worlds(arguments.data, arguments.linkers)
    header = ["", "ducklink", "PhraseMatcher", "ratio", "ratio on text that neither has seen"]
    print_table(header, (measure(worlds, name) for name in arguments.worlds))


if __name__ == "__main__":
    main()
