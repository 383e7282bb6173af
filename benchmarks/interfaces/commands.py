"""The commands, each run as a process of its own."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.interfaces.inputs import LABELLED_SENTENCE, ODD_TITLES, ROWS, SENTENCE, Inputs, in_words
from benchmarks.interfaces.timing import Case, Row, process_cost
from benchmarks.odd_kbs import NAME, star
from benchmarks.processes import DUCKLINK
from ducklink import Document

_EDGE = "subject,relation,object\n{}\n"


def rows(inputs: Inputs) -> Iterator[Row]:
    yield Row("`--help`", _run("", "--help"))
    for group in (_link, _summarize, _evaluate, _inspect, _edit, _embed):
        yield from group(inputs)


def _run(title: str, *arguments: object) -> Case:
    return Case(title, lambda: process_cost(DUCKLINK, *arguments))


def _link(inputs: Inputs) -> Iterator[Row]:
    places, wiki, many = inputs.linker("places").path, inputs.linker("wiki").path, f"{ROWS:,} rows"
    texts = inputs.corpus([Document(SENTENCE)]), inputs.corpus(Document(row.text) for row in inputs.rows)
    for suffix in ("jsonl", "csv", "xlsx", "parquet", "ttl"):
        small, large = (("link", places, path, "--out", path.with_name(f"out.{suffix}")) for path in texts)
        yield Row(f"`link --out FILE.{suffix}`", _run("a sentence", *small), _run(many, *large))
    small, large = (("suggest", places, path) for path in texts)
    yield Row("`suggest`", _run("a sentence", *small), _run(many, *large))
    tables = [inputs.file("names.csv", inputs.places.head(count).write_csv()) for count in (1, ROWS)]
    for suffix in ("jsonl", "csv", "xlsx", "parquet"):
        small, large = (
            ("link", places, path, "--name-column", "name", "--out", path.with_name(f"out.{suffix}"))
            for path in tables
        )
        yield Row(f"`link --name-column --out FILE.{suffix}`", _run("a row", *small), _run(many, *large))
    files = (inputs.file("text.txt", text) for text in (SENTENCE, inputs.book.text))
    small, large = (("link", wiki, path, "--top-k", 5) for path in files)
    yield Row("`link --top-k 5`", _run("a sentence", *small), _run(in_words(inputs.book), *large))


def _summarize(inputs: Inputs) -> Iterator[Row]:
    def case(title: str, path: Path) -> Case:
        return _run(title, "summarize", inputs.linker("wiki").path, path, "--out", path.with_name("summary"))

    pages = inputs.worlds.documents("wiki", "cweb")
    small, large = inputs.file("text.txt", SENTENCE), inputs.corpus(Document(page.text) for page in pages)
    yield Row("`summarize`", case("a sentence", small), case(f"{in_words(inputs.book)} as pages", large))


def _evaluate(inputs: Inputs) -> Iterator[Row]:
    wiki, sentence = inputs.linker("wiki").path, inputs.corpus([LABELLED_SENTENCE])
    book = in_words(inputs.book), wiki, inputs.corpus([inputs.book])
    news = "`aida-test`", wiki, inputs.worlds.corpus("wiki", "aida-test")
    short = f"{ROWS:,} rows", inputs.linker("places").path, inputs.corpus(inputs.rows)
    for title, options, (size, *large) in (
        ("--json", ["--json"], short),
        ("--given text", ["--given", "text"], book),
        ("--against", ["--against", inputs.linker("wiki-trained").path], news),
        ("--report", ["--report", inputs.scratch / "report.html"], book),
    ):
        small = _run("a sentence", "evaluate", wiki, sentence, *options)
        yield Row(f"`evaluate {title}`", small, _run(size, "evaluate", *large, *options))


def _inspect(inputs: Inputs) -> Iterator[Row]:
    def odd(name: str, *arguments: object) -> Case:
        return _run(ODD_TITLES[name], "inspect", inputs.linker(name).path, *arguments)

    yield Row("`inspect ID`", odd("twenty", 0), odd("hub", 0))
    yield Row("`inspect NAME`", odd("twenty", NAME), odd("namesakes", NAME))
    mention = "--text", f"{NAME} is near Node 2.", "--mention", NAME
    yield Row("`inspect --text --mention`", odd("twenty", *mention), odd("hub", *mention))
    trained = "inspect", inputs.linker("wiki-trained").path
    yield Row(
        "`inspect --text`",
        _run("a sentence", *trained, "--text", SENTENCE),
        _run(in_words(inputs.chapter), *trained, "--text", inputs.chapter.text),
    )
    yield Row("`inspect --box`", _run("`wiki`", *trained, "--box", "P17"))


def _edit(inputs: Inputs) -> Iterator[Row]:
    def on_copies(title: str, command: str, *arguments: object, removed: Sequence[str] = ()) -> Row:
        def cost(name: str) -> str:
            copy = inputs.copy(name)
            if removed:
                copy.remove(removed)
            return process_cost(DUCKLINK, command, copy.path, *arguments)

        return Row(title, *(Case(ODD_TITLES[name], lambda n=name: cost(n)) for name in ("twenty", "hub")))

    def edge(line: str) -> Path:
        return inputs.file("edges.csv", _EDGE.format(line))

    yield on_copies("`add` an edge to the hub", "add", edge("1,near,0"))
    yield on_copies("`add` an edge from the hub", "add", edge("0,contains,2"))
    yield on_copies("`remove` an edge from the hub", "remove", "--edges", edge("0,contains,1"))
    yield on_copies("`remove` the hub", "remove", 0)
    yield on_copies("`compact`", "compact", removed=["1"])


def _embed(inputs: Inputs) -> Iterator[Row]:
    def case(edges: int) -> Case:
        path = inputs.file("edges.csv", star(edges)[1].drop("relation").write_csv())
        options = "--dim", 16, "--walks", 1, "--length", 5, "--out", path.with_suffix(".vec")
        return _run(f"a star of {edges:,} edges", "embed", path, *options)

    yield Row("`embed --dim 16 --walks 1 --length 5`", case(19), case(1_000_000))
