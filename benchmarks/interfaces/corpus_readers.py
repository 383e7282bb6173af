"""The readers of documents, each in a process of its own. The corpus formats hold the same labelled text."""

import io
import json
import sys
import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from xml.sax.saxutils import escape

import docx
import polars as pl
from fpdf import FPDF

from benchmarks.interfaces.inputs import LABELLED_SENTENCE, SENTENCE, Inputs, as_json, in_words, joined
from benchmarks.interfaces.timing import Case, Row, process_cost
from ducklink import Document
from ducklink.formats.corpus.nif import NIF

_READ = """
import sys
from ducklink.formats.corpus.reading import read_documents
assert sum(1 for _ in read_documents(sys.argv[1:]))
"""
Documents = Sequence[Document]


def _marks(document: Document) -> Iterator[tuple[int, int, str, str]]:
    """Each mention's start, end, words and label."""
    for mention in document.mentions:
        yield mention.start, mention.end, document.text[mention.start : mention.end], mention.gold[0]


def _json_lines(records: Iterable[object]) -> str:
    return "".join(f"{json.dumps(record)}\n" for record in records)


def _around(documents: Documents) -> Iterator[tuple[str, str, str, str]]:
    for document in documents:
        for start, end, words, label in _marks(document):
            yield document.text[:start], words, document.text[end:], label


def _kilt(documents: Documents) -> str:
    return _json_lines(
        {"input": f"{left}[START_ENT] {words} [END_ENT]{right}", "output": [{"answer": label}]}
        for left, words, right, label in _around(documents)
    )


def _blink(documents: Documents) -> str:
    keys = "context_left", "mention", "context_right", "label_title"
    return _json_lines(dict(zip(keys, values, strict=True)) for values in _around(documents))


def _prodigy(documents: Documents) -> str:
    def spans(document: Document) -> list[dict[str, object]]:
        return [dict(zip(("start", "end", "text", "kb_id"), mark, strict=True)) for mark in _marks(document)]

    return _json_lines({"text": d.text, "spans": spans(d), "answer": "accept"} for d in documents)


def _label_studio(documents: Documents) -> str:
    def results(document: Document) -> list[dict[str, object]]:
        marks = _marks(document)
        return [{"value": {"start": s, "end": e, "text": words, "labels": [id]}} for s, e, words, id in marks]

    return json.dumps(
        [{"data": {"text": d.text}, "annotations": [{"result": results(d)}]} for d in documents]
    )


def _bioc_json(documents: Documents) -> str:
    def passage(document: Document) -> dict[str, object]:
        annotations = [
            {"locations": [{"offset": start, "length": end - start}], "text": words, "infons": {"cui": label}}
            for start, end, words, label in _marks(document)
        ]
        return {"offset": 0, "text": document.text, "annotations": annotations}

    return json.dumps({"documents": [{"passages": [passage(document)]} for document in documents]})


def _bioc_xml(documents: Documents) -> str:
    def passage(document: Document) -> str:
        annotations = "".join(
            f'<annotation><infon key="cui">{label}</infon><location offset="{start}" length="{end - start}"/>'
            f"<text>{escape(words)}</text></annotation>"
            for start, end, words, label in _marks(document)
        )
        return f"<passage><offset>0</offset><text>{escape(document.text)}</text>{annotations}</passage>"

    return f"<collection>{''.join(f'<document>{passage(d)}</document>' for d in documents)}</collection>"


def _conll(documents: Documents) -> str:
    lines = []
    for document in documents:
        lines.append("-DOCSTART-")
        position = 0
        for start, end, words, label in _marks(document):
            lines += document.text[position:start].split()
            lines += [
                f"{word}\t{'I' if at else 'B'}\t{words}\t{label}" for at, word in enumerate(words.split())
            ]
            position = end
        lines += document.text[position:].split()
    return "\n".join(lines)


def _pubtator(documents: Documents) -> str:
    return "".join(
        f"{number}|t|{document.text}\n"
        + "".join(f"{number}\t{s}\t{e}\t{words}\tPlace\t{label}\n" for s, e, words, label in _marks(document))
        for number, document in enumerate(documents)
    )


def as_nif(documents: Documents) -> str:
    """Without the labels."""
    lines = [f"@prefix nif: <{NIF}> ."]
    for number, document in enumerate(documents):
        lines.append(f"<{number}> nif:isString {json.dumps(document.text, ensure_ascii=False)} .")
        lines += [
            f"<{number}#char={m.start},{m.end}> nif:referenceContext <{number}> ; "
            f"nif:beginIndex {m.start} ; nif:endIndex {m.end} ."
            for m in document.mentions
        ]
    return "\n".join(lines)


_FORMATS: dict[str, tuple[str, Callable[[Documents], str]]] = {
    "JSON Lines": ("jsonl", lambda documents: _json_lines(map(as_json, documents))),
    "a JSON array": ("json", lambda documents: json.dumps([*map(as_json, documents)])),
    "KILT": ("jsonl", _kilt),
    "BLINK": ("jsonl", _blink),
    "Prodigy": ("jsonl", _prodigy),
    "Label Studio": ("json", _label_studio),
    "BioC JSON": ("json", _bioc_json),
    "BioC XML": ("xml", _bioc_xml),
    "AIDA-CoNLL": ("conll", _conll),
    "PubTator": ("pubtator", _pubtator),
    "NIF": ("ttl", as_nif),
    "CSV, without labels": ("csv", lambda ds: pl.DataFrame({"text": [d.text for d in ds]}).write_csv()),
}


def _html(paragraphs: list[str]) -> str:
    marked = (
        f'<div class="text"><p><a href="#">{escape(p[:9])}</a>{escape(p[9:])}</p></div>' for p in paragraphs
    )
    return f"<!doctype html><script>let a = 1;</script>{''.join(marked)}"


def _markdown(paragraphs: list[str]) -> str:
    return "\n\n".join(f"[{paragraph[:9]}](#){paragraph[9:]}" for paragraph in paragraphs)


def _pdf(paragraphs: list[str]) -> bytes:
    pdf = FPDF()
    pdf.set_font("Helvetica")
    lines = [line for paragraph in paragraphs for line in textwrap.wrap(paragraph, 90)]
    for number, line in enumerate(lines):
        if number % 50 == 0:
            pdf.add_page()
        pdf.text(10, 20 + 5 * (number % 50), line.encode("latin-1", "replace").decode("latin-1"))
    return bytes(pdf.output())


def _docx(paragraphs: list[str]) -> bytes:
    document = docx.Document()
    for paragraph in paragraphs:
        document.add_paragraph(paragraph[:9]).add_run(paragraph[9:]).italic = True
    document.save(stream := io.BytesIO())
    return stream.getvalue()


_EXTRACTED: dict[str, tuple[str, Callable[[list[str]], str | bytes]]] = {
    "HTML": ("html", _html),
    "Markdown": ("md", _markdown),
    "PDF": ("pdf", _pdf),
    "DOCX": ("docx", _docx),
}


def _brat(inputs: Inputs, document: Document) -> Path:
    path = inputs.file("book.txt", document.text)
    lines = (
        f"T{at}\tPlace {start} {end}\t{words}\nN{at}\tReference T{at} KB:{label}\n"
        for at, (start, end, words, label) in enumerate(_marks(document))
    )
    path.with_suffix(".ann").write_text("".join(lines))
    return path


def rows(inputs: Inputs) -> Iterator[Row]:
    def cost(path: Path) -> str:
        return process_cost(sys.executable, "-c", _READ, path)

    def case(size: str, documents: Documents, suffix: str, text_of: Callable[[Documents], str]) -> Case:
        return Case(size, lambda: cost(inputs.file(f"corpus.{suffix}", text_of(documents))))

    many = inputs.rows * 3
    for title, form in _FORMATS.items():
        yield Row(
            title, case("a sentence", [LABELLED_SENTENCE], *form), case(f"{len(many):,} rows", many, *form)
        )
    yield Row(
        "brat",
        Case("a sentence", lambda: cost(_brat(inputs, LABELLED_SENTENCE))),
        Case("the rows as one text", lambda: cost(_brat(inputs, joined(many)))),
    )

    def whole(size: str, text: str, suffix: str, content_of: Callable[[list[str]], str | bytes]) -> Case:
        return Case(size, lambda: cost(inputs.file(f"a.{suffix}", content_of(textwrap.wrap(text, 400)))))

    book = inputs.book
    for title, form in _EXTRACTED.items():
        yield Row(title, whole("a sentence", SENTENCE, *form), whole(in_words(book), book.text, *form))
