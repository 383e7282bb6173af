"""The Python calls, on linkers that are loaded already."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count

import spacy

from benchmarks.interfaces.inputs import LABELLED_SENTENCE, ODD_TITLES, ROWS, SENTENCE, Inputs, in_words
from benchmarks.interfaces.timing import Case, Row, median_time
from benchmarks.odd_kbs import NAME
from ducklink import Document, Linker, Mention


def rows(inputs: Inputs) -> Iterator[Row]:
    for group in (_lookups, _texts, _columns, _edits, _spacy):
        yield from group(inputs)


def _row(title: str, call: Callable[..., object], *cases: tuple) -> Row:
    """A case is its title and the arguments. One untimed call on the first loads what is loaded late."""

    def cost(arguments: list[object]) -> str:
        call(*cases[0][1:])
        return median_time(lambda: call(*arguments), time.process_time)

    return Row(title, *(Case(name, lambda a=arguments: cost(a)) for name, *arguments in cases))


def _lookups(inputs: Inputs) -> Iterator[Row]:
    twenty, namesakes, hub = ((title, inputs.linker(name)) for name, title in ODD_TITLES.items())
    yield _row("`Linker.load`", lambda linker: Linker.load(linker.path), twenty, hub)
    yield _row("`entity`", lambda linker: linker.entity("0"), twenty, hub)
    ids = inputs.places["id"].to_list()
    yield _row("`resolve`", inputs.linker("places").resolve, ("an id", ids[:1]), (f"{ROWS:,} ids", ids))
    yield _row("`search`", lambda linker: linker.search(NAME), twenty, namesakes)
    yield _row("`portrait`", lambda linker: linker.portrait("0"), twenty, hub)
    trained = "`wiki`", inputs.linker("wiki-trained")
    yield _row("`portrait`, trained", lambda linker: linker.portrait("France"), trained)
    yield _row("`near_box`", lambda linker: linker.near_box("P17"), trained)
    text, span = f"{NAME} is near Node 2.", (0, len(NAME))
    yield _row("`explain`, one span", lambda linker: linker.explain(text, focus=span), twenty, hub)

    def listed(candidates: int) -> tuple[str, Document]:
        weights = dict.fromkeys(map(str, range(candidates)), 1.0)
        return f"{candidates:,} candidates", Document(text, [Mention(*span, candidates=weights)])

    link_many = namesakes[1].link_many
    yield _row("`link_many`, given a list", lambda one: list(link_many([one])), listed(2), listed(10_000))


def _texts(inputs: Inputs) -> Iterator[Row]:
    wiki, sentence = inputs.linker("wiki"), ("a sentence", LABELLED_SENTENCE)
    book, chapter = ((in_words(document), document) for document in (inputs.book, inputs.chapter))
    yield _row("`candidates`", lambda document: list(wiki.candidates([document])), sentence, book)
    yield _row("`explain`", lambda document: wiki.explain(document.text), sentence, chapter)


def _columns(inputs: Inputs) -> Iterator[Row]:
    match = partial(inputs.linker("places").match, column="name", context="description")
    repeated = inputs.places.head(1000).sample(1_000_000, with_replacement=True, seed=0)
    one = "a row", inputs.places.head(1)
    yield _row("`match`", match, one, (f"{ROWS:,} rows", inputs.places))
    yield _row("`match`, repeats", match, one, ("1,000 rows, a million in all", repeated))


def _edits(inputs: Inputs) -> Iterator[Row]:
    numbers = count()

    def add_and_remove(linker: Linker, entities: int) -> None:
        ids = [f"new-{next(numbers)}" for _ in range(entities)]
        linker.add([{"id": id, "name": f"{name} Society"} for id, name in zip(ids, names, strict=False)])
        linker.remove(ids)

    names, wiki = inputs.places["name"].to_list(), inputs.copy("wiki")
    yield _row(
        "`add`, then `remove`", add_and_remove, ("an entity", wiki, 1), (f"{ROWS:,} entities", wiki, ROWS)
    )


def _spacy(inputs: Inputs) -> Iterator[Row]:
    nlp = spacy.blank("en")
    component = nlp.add_pipe("ducklink", config={"linker": str(inputs.linker("wiki").path)})
    texts = {"a sentence": SENTENCE, in_words(inputs.book): inputs.book.text}
    docs = ((size, nlp.tokenizer(text)) for size, text in texts.items())
    yield _row("spaCy component", lambda doc: component(doc.copy()), *docs)
