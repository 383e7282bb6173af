import csv
import io

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ducklink.errors import InputError
from ducklink.formats import delimited
from ducklink.formats.tabular import LINE, read_table

_CELLS = st.text('ab0é,;\t|"\n\r #\\', max_size=6).map(lambda text: f"x{text}")


def rows_of(path, known=("id", "name")):
    return [row for batch in read_table(path, known) for row in batch.select(LINE, "id", "name").rows()]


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
        patch.setattr("ducklink.formats.tabular._HEADER_SEARCH_LINES", 1)
        assert [row[1:] for row in rows_of(path)] == rows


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
