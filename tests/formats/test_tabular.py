import csv
import io
import zipfile

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ducklink.errors import InputError
from ducklink.formats import delimited
from ducklink.formats.grid import LINE
from ducklink.formats.tabular import read_sheets

_CELLS = st.text('ab0é,;\t|"\n\r #\\', max_size=6).map(lambda text: f"x{text}")


def rows_of(path, known=("id", "name")):
    *_, sheet = read_sheets(path, known)
    return [row for batch in sheet.batches for row in batch.select(LINE, "id", "name").rows()]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.tuples(_CELLS, _CELLS), max_size=8), st.sampled_from(",;\t|"), st.integers(1, 40))
def test_what_the_csv_module_writes_comes_back_whatever_the_block_size(
    tmp_path_factory, rows, delimiter, block
):
    text = io.StringIO(newline="")
    csv.writer(text, delimiter=delimiter).writerows([("id", "name"), *rows])
    path = tmp_path_factory.mktemp("table") / "table.csv"
    path.write_bytes(text.getvalue().encode())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "BLOCK_CHARACTERS", block)
        patch.setattr("ducklink.formats.headers.SEARCH_ROWS", 1)
        found, notes = read_all(path)
    # Only a TSV cell that holds a tab can also be read as rows.
    assert found[1:] == rows or (
        delimiter == "\t" and "\t" in "".join(map("".join, rows)) and "as text" in notes
    )


def test_lines_count_titles_blanks_and_cells_that_span_lines(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text('Export, "final\n\nid,name\n1,"two\nlines"\n\n,\n# a remark\n2,b\n')
    assert rows_of(path) == [(4, "1", "two\nlines"), (9, "2", "b")]


def test_a_quote_in_a_tsv_file_may_be_plain_text(tmp_path):
    path = tmp_path / "table.tsv"
    path.write_text('id\tname\n1\t"Big" Ben\n2\t"open\n3\t12" disc\n4\t"a\tb"\n')
    assert rows_of(path) == [(2, "1", '"Big" Ben'), (3, "2", '"open'), (4, "3", '12" disc'), (5, "4", "a\tb")]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", b"id,name\n1,a\n2,b,c\n", "line 3: Expected 2 cells"),
        ("a.csv", b"id,name\n1,a\nbroken\n", "line 3: Expected 2 cells"),
        ("a.csv", b'id,name\n1,"a\n2,b\n', "line 2: A quoted cell is not closed"),
        ("a.csv", b"id,name,Name\n1,a,b\n", "line 1: Two columns"),
        ("a.csv", "id,name\n1,café\n".encode("cp1252"), "line 2: .* Save the file as UTF-8"),
        ("a.jsonl", b'{"id": 1, "name": "a"}\n\n{"id": 2,\n', "line 3: This line is not a JSON object"),
        ("a.parquet", b"PAR1", "not a whole Parquet file"),
        ("a.xlsx", b"id,name", "not a readable workbook"),
    ],
)
def test_a_broken_file_is_named_with_its_line(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        rows_of(tmp_path / name)


def test_a_workbook_gives_the_sheet_with_the_columns_and_its_row_numbers(tmp_path):
    import xlsxwriter

    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        book.add_worksheet("About").write_row(0, 0, ["Made by", "someone"])
        sheet = book.add_worksheet("Data")
        for at, row in {2: ["A title"], 4: ["id", "name"], 5: [7, "NA"], 7: ["007", "null"]}.items():
            sheet.write_row(at, 1, row)
    assert rows_of(tmp_path / "book.xlsx") == [(6, "7", "NA"), (8, "007", "null")]


def test_parquet_keeps_its_types(tmp_path):
    pl.DataFrame({"id": [5], "name": ["a"]}).write_parquet(tmp_path / "a[1].parquet")
    assert rows_of(tmp_path / "a[1].parquet") == [(1, 5, "a")]


def read_all(path, known=("id", "name"), **options):
    (sheet,) = read_sheets(path, known, **options)
    table = pl.concat(sheet.batches).drop(LINE)
    return [tuple(table.columns), *table.rows()], " ".join(sheet.notes)


def save(tmp_path, name, content):
    (tmp_path / name).write_bytes(content.encode())
    return tmp_path / name


@pytest.mark.parametrize(
    "title",
    [
        "Our places",
        "Our places,,",
        "Exported on March 3, 2024",
        "Exported:,today",
        "# a,b,c",
        "sep=,",
        "One\n\nTwo",
    ],
)
def test_a_title_is_skipped_with_a_note(tmp_path, title):
    rows, notes = read_all(save(tmp_path, "a.csv", f"{title}\nid,name\n1,a\n"))
    assert (rows, "Skipped a title" in notes) == ([("id", "name"), ("1", "a")], True)


@pytest.mark.parametrize(
    "content",
    [
        "message,type\nParis is nice,image\nDallas is big,text\nLyon is old,text\n",
        "message;type\ntext;id\n",
        "message, type\nDallas is big, text\n",
        "message\nhello\ntext\nbye\n",
    ],
)
def test_a_row_that_holds_a_column_name_does_not_become_the_header(tmp_path, content):
    rows, notes = read_all(save(tmp_path, "a.csv", content), ("text", "id"))
    assert (rows[0][0], len(rows), notes) == ("message", content.count("\n"), "")


def test_a_repeated_header_and_comments_are_skipped_with_a_note(tmp_path):
    rows, notes = read_all(save(tmp_path, "a.csv", "id,name\n1,a\n\ufeffID,Name\n# remark\nname,Name\n"))
    assert rows == [("id", "name"), ("1", "a"), ("name", "Name")]
    assert "repeats of the header: 1, first on line 3" in notes
    assert "comment lines: 1, first on line 4" in notes


@pytest.mark.parametrize("second", ["id,name,description", "name,id"])
def test_a_second_table_is_an_error(tmp_path, second):
    with pytest.raises(InputError, match="line 4: A second table"):
        read_all(save(tmp_path, "a.csv", f"id,name\n1,a\n\n{second}\n2,b\n"))


def test_a_header_cell_may_span_lines(tmp_path):
    rows, _ = read_all(save(tmp_path, "a.csv", 'id,"Size\n(km)",name\n1,2,a\n'))
    assert rows == [("id", "Size\n(km)", "name"), ("1", "2", "a")]


def test_quotes_that_would_swallow_rows_are_text_in_tsv_and_noted_in_csv(tmp_path):
    content = 'id,name,size\n1,a,"To be\n2,b,small\n3,c,12"\n4,d,"two\nlines"\n'
    rows, notes = read_all(save(tmp_path, "a.tsv", content.replace(",", "\t")))
    assert [row[2] for row in rows] == ["size", '"To be', "small", '12"', "two\nlines"]
    assert "lines 2 to 4" in notes
    rows, notes = read_all(save(tmp_path, "a.csv", content))
    assert ([row[0] for row in rows], "lines 2 to 4" in notes) == (["id", "1", "4"], True)


def test_spaces_in_cells_stay_with_or_without_quotes_nearby(tmp_path):
    rows, _ = read_all(save(tmp_path, "a.csv", 'id,name\n1, a \n"2", b\n3, \n4, "c, ""d"""\n'))
    assert [row[1] for row in rows[1:]] == [" a ", " b", " ", 'c, "d"']


def test_a_long_cell_is_read_and_the_limit_of_the_csv_module_stays(tmp_path):
    limit = csv.field_size_limit()
    rows, _ = read_all(save(tmp_path, "a.csv", f'id,name\n1,"{"a" * 2 * limit}"\n'))
    assert (len(rows[1][1]), csv.field_size_limit()) == (2 * limit, 131_072)


@pytest.mark.parametrize("line", ["1,Ada,a|b", "1;Ada;1,5", "1\tAda\ta, b, c, d"])
def test_the_delimiter_of_a_table_without_a_header(tmp_path, line):
    rows, _ = read_all(save(tmp_path, "a.txt", f"{line}\n{line}\n"), header=False)
    assert rows[1][:2] == ("1", "Ada")


@pytest.mark.parametrize("stray", ["XFD1048576", "AZ1048576", "XFD2000"])
def test_a_far_stray_cell_is_refused_before_memory_runs_out(tmp_path, stray):
    import xlsxwriter

    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["id", "name"])
        sheet.write(stray, " ")
    with pytest.raises(InputError, match="Delete the stray cells"):
        rows_of(tmp_path / "book.xlsx")


def test_a_far_cell_that_has_only_a_format_does_no_harm(tmp_path):
    import xlsxwriter

    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["id", "name"])
        sheet.write_row(1, 0, [1, "a"])
        sheet.write_blank("XFD1048576", None, book.add_format({"bold": True}))
    assert rows_of(tmp_path / "book.xlsx") == [(2, "1", "a")]


def test_an_opendocument_sheet_is_read_unless_it_has_a_far_stray_cell(tmp_path):
    def save_ods(*rows):
        cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
        gap = '<table:table-cell table:number-columns-repeated="{}"/>'
        body = "".join(
            f'<table:table-row table:number-rows-repeated="{repeats}">'
            + "".join((cell if isinstance(value, str) else gap).format(value) for value in values)
            + "</table:table-row>"
            for repeats, *values in rows
        )
        with zipfile.ZipFile(tmp_path / "a.ods", "w") as archive:
            archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
            archive.writestr("META-INF/manifest.xml", "<manifest/>")
            archive.writestr("content.xml", f'<table:table table:name="S">{body}</table:table>')
        return tmp_path / "a.ods"

    table = (1, "id", "name"), (1, "1", "a"), (1_000_000, 1024)
    assert rows_of(save_ods(*table)) == [(2, "1", "a")]
    with pytest.raises(InputError, match="column 51 and row 1,000,003"):
        rows_of(save_ods(*table, (1, 50, "x")))


def test_an_empty_sheet_and_a_hidden_one(tmp_path):
    import xlsxwriter

    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        book.add_worksheet("Empty")
        hidden = book.add_worksheet("Old")
        hidden.write_row(0, 0, ["id", "name"])
        hidden.hide()
    sheets = [
        (sheet.label.split(", ")[-1], len([*sheet.batches])) for sheet in read_sheets(tmp_path / "book.xlsx")
    ]
    assert sheets == [("sheet Empty", 0), ("hidden sheet Old", 1)]


@pytest.mark.parametrize("text", ["One\n\tTwo", 'One\nA\t"b"', "One\n\nTwo\nA\tb"])
def test_a_quoted_text_with_tabs_and_line_breaks_stays_one_tsv_cell(tmp_path, text):
    pl.DataFrame({"id": ["1"], "name": [text]}).write_csv(tmp_path / "a.tsv", separator="\t")
    assert read_all(tmp_path / "a.tsv")[0] == [("id", "name"), ("1", text)]


def test_a_row_under_an_unnamed_index_column_is_no_repeated_header(tmp_path):
    rows, _ = read_all(save(tmp_path, "a.csv", ",name\n0,a\n1,name\n,name\n0,b\n"))
    assert [row[1] for row in rows[1:]] == ["a", "name", "b"]
