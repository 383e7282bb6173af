import gzip
import io
import sys
import zipfile
import zlib

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from fpdf import FPDF
from PIL import Image

from ducklink.errors import InputError
from ducklink.formats.corpus.options import CorpusOptions
from ducklink.formats.corpus.reading import corpus_files, read_documents


def pdf_of(*pages, password=None):
    """A page that is `None` is a picture."""
    pdf = FPDF()
    pdf.set_font("Helvetica")
    if password is not None:
        pdf.set_encryption("owner", password)
    for text in pages:
        pdf.add_page()
        if text is None:
            pdf.image(Image.new("L", (9, 9)))
        else:
            pdf.multi_cell(0, text=text)
    return bytes(pdf.output())


def saved(document):
    document.save(stream := io.BytesIO())
    return stream.getvalue()


def docx_of(markup):
    document = docx.Document()
    document.element.body.insert(0, parse_xml(f"<w:p {nsdecls('w')}>{markup}</w:p>"))
    return saved(document)


def with_part(content, name, data):
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(stream := io.BytesIO(), "w", 8) as new:
        for part in old.namelist():
            new.writestr(part, data if part == name else old.read(part))
    return stream.getvalue()


@pytest.mark.parametrize(
    ("html", "text"),
    [
        (
            "<title>Oak &amp; Ash</title><style>p{}</style><script>a<b</script>Jos&eacute;",
            "Oak & Ash\n\nJosé",
        ),
        ("<p>Oak<b>mere</b>&nbsp;\n  Bank<p>Ash&shy;by<br>Elm<!-- Yew -->", "Oakmere Bank\n\nAshby\nElm"),
        ("<table><tr><td>Oak<td>Ash</table><ul><li>Elm<li>Yew</ul>", "Oak\n\nAsh\n\nElm\n\nYew"),
        ("Call <code>open</code>.<pre><code>x = 1</code></pre>Then", "Call open.\n\nThen"),
        ("<p hidden>a</p><div style='display: none'><p>b</div><svg><text>c</text></svg>Oak", "Oak"),
        ("<embed hidden><noscript>a</noscript><template>b</template>Oak</body></html>Ash", "Oak\n\nAsh"),
        ("<p><font>Oak" * 1500, "\n\n".join(["Oak"] * 1500)),
        (b"<meta charset=iso-8859-1>\x93Jos\xe9\x94", "“José”"),
        ("<meta charset=koi8-r>José".encode("utf-16"), "José"),
    ],
    ids=range(9),
)
def test_a_page_is_its_visible_text(read, html, text):
    (document,) = read("a.html", html)
    assert (document.text, document.mentions) == (text, None)


def test_markdown_loses_its_marks_code_and_addresses(read):
    markdown = (
        "---\ntitle: Yew\n---\n# Oak\n\n[Ash **Bank**](http://elm.org)[^1] and `open`\n\n```py\nx\n```\n\n"
        "    y\n\n| a | b |\n|---|---|\n\n<script>z</script>\n\n[^1]: Fir\n"
    )
    for newline in ("\n", "\r\n", "\r"):
        (document,) = read("a.md", markdown.replace("\n", newline))
        assert document.text == "Oak\n\nAsh Bank and open\n\na\n\nb\n\nFir"
    assert read("a.md", markdown, format="text")[0].text == markdown


def test_a_pdf_is_read_by_page_with_wrapped_lines_joined(read):
    content = pdf_of("José met Oak-\nmere Bank and Rolls-\nRoyce\ntoday.", "Ash\nElm", password="")
    assert read("a.pdf", content)[0].text == "José met Oakmere Bank and Rolls-Royce today.\n\nAsh\nElm"


def test_scanned_pages_among_others_are_counted(read):
    with pytest.warns(UserWarning, match="Left out 1 scanned page"):
        assert read("a.pdf", pdf_of("Oak", None))[0].text == "Oak"


def test_a_word_file_has_tables_and_headers(read):
    document = docx.Document()
    document.add_paragraph("Oak").add_run("mere").bold = True
    cells = document.add_table(1, 2).rows[0].cells
    cells[0].text, cells[1].text = "Ash", "Elm\tYew"
    document.add_paragraph("Fir").add_run("hidden").font.hidden = True
    document.add_paragraph("x = 1", document.styles.add_style("Source Code", 1))
    document.sections[0].header.paragraphs[0].text = "Box"
    assert read("a.docx", saved(document))[0].text == "Oakmere\n\nAsh\n\nElm\tYew\n\nFir\n\nBox"


def test_a_word_file_is_read_as_if_its_changes_were_accepted(read):
    markup = (
        "<w:ins><w:r><w:t>Oak</w:t></w:r></w:ins><w:del><w:r><w:delText>Ash</w:delText></w:r></w:del>"
        "<w:r><w:instrText>PAGE</w:instrText><w:txbxContent><w:p><w:r><w:t>Box</w:t></w:r></w:p>"
        "</w:txbxContent></w:r><w:sdt><w:sdtContent><w:r><w:t>mere</w:t></w:r></w:sdtContent></w:sdt>"
    )
    assert read("a.docx", docx_of(markup))[0].text == "Box\n\nOakmere"


def test_the_content_tells_where_the_name_does_not(read):
    assert read("download", pdf_of("Oak"))[0].text == "Oak"
    assert read("index.php", "<!DOCTYPE html><p>Oak")[0].text == "Oak"
    assert read("a.HTML.gz", gzip.compress(b"<p>Oak"))[0].text == "Oak"


def pdf_bomb():
    packer = zlib.compressobj(1)
    megabyte = packer.compress(bytes(1 << 20)) + packer.flush(zlib.Z_FULL_FLUSH)
    return b"%PDF-1.4\n1 0 obj<</Filter/FlateDecode>>stream\n" + megabyte + megabyte[2:] * 300


BODY = "word/document.xml"
UNREADABLE = {
    "scan.pdf": (lambda: pdf_of(None), "scanned.*OCR"),
    "locked.pdf": (lambda: pdf_of("Oak", password="secret"), "encrypted"),
    "cut.pdf": (lambda: pdf_of("Oak")[:99], "not a whole PDF"),
    "bomb.pdf": (pdf_bomb, "limit of 256 MB"),
    "locked.docx": (lambda: b"\xd0\xcf\x11\xe0" + bytes(99), "encrypted"),
    "cut.docx": (lambda: docx_of("")[:999], "not a whole Word"),
    "bomb.docx": (lambda: with_part(docx_of(""), BODY, bytes(40 << 20)), "limit of 200 times"),
    "deep.docx": (lambda: with_part(docx_of(""), BODY, "<a>" * 999 + "</a>" * 999), "nested more than"),
    "deep.html": (lambda: b"<div>" * 99_999, "nested more than"),
    "deep.md": (lambda: b">" * 99_999, "nested more than"),
    "latin.html": (lambda: b"Jos\xe9 ", "--encoding"),
    "sitemap.xml": (lambda: b"<urlset/>", "not a BioC"),
    "old.rtf": (lambda: rb"{\rtf1 Oak}", "RTF, which is not read. Save it as .docx"),
}


@pytest.mark.parametrize("name", UNREADABLE)
def test_an_unreadable_document_is_named_and_does_not_stop_the_others(tmp_path, name):
    content, message = UNREADABLE[name]
    (bad := tmp_path / name).write_bytes(content())
    (good := tmp_path / "good.txt").write_text("Oak")
    with pytest.warns(UserWarning, match=f"Skipped .*{name}: .*{message}"):
        assert [document.id for document in read_documents([bad, good])] == [str(good)]
    with pytest.raises(InputError, match=message):
        list(read_documents([bad]))


def test_a_missing_extra_is_named_and_the_other_files_are_read(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pypdfium2", None)
    for name in ("a.pdf", "b.txt"):
        (tmp_path / name).write_text("Oak")
    with pytest.warns(UserWarning, match=r"a\.pdf: This needs pypdfium2.*\[documents\]"):
        assert [document.text for document in read_documents([tmp_path])] == ["Oak"]


def test_a_folder_of_labels_or_tables_does_not_stand_for_its_documents(tmp_path):
    for name in ("a.pdf", "b.csv"):
        (tmp_path / name).touch()
    assert corpus_files([tmp_path], CorpusOptions(), labelled=True) == [tmp_path / "b.csv"]
    assert corpus_files([tmp_path], CorpusOptions(name_column="city")) == [tmp_path / "b.csv"]
    assert corpus_files([tmp_path], CorpusOptions(format="pdf")) == [tmp_path / "a.pdf"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.tsv", "#FORMAT=WebAnno TSV 3.3\n", "WebAnno TSV.*as NIF"),
        ("a.xml", '<?xml version="1.0"?><xmi:XMI xmlns:xmi="x"/>', "UIMA CAS XMI.*as NIF"),
        ("a.spacy", "x", "DocBin.*JSON Lines"),
    ],
)
def test_a_corpus_format_that_is_not_read_is_named(read, name, content, message):
    with pytest.raises(InputError, match=message):
        read(name, content)
