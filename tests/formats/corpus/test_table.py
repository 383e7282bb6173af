import datetime
import io
import json

import polars as pl
import pytest
import xlsxwriter

from ducklink._core import progress
from ducklink.errors import InputError


@pytest.mark.parametrize(
    "content",
    [
        'id,Text,year\n007,"In Paris,\nTexas",1984\n',
        '\ufeffTrips\n\nid;Text;year\r\n007;"In Paris,\nTexas";1984\r\n;;\r\n',
    ],
)
def test_a_column_of_texts(read, content):
    (document,) = read("a.csv", content)
    assert (document.id, document.text, document.mentions) == ("007", "In Paris,\nTexas", None)
    assert document.extra == {"row": {"id": "007", "year": "1984"}}


def test_bare_names_get_their_row_as_context_but_never_their_label(read):
    content = "key,City,state,population,answer\nk1, Paris ,Texas,24171,paris-tx\nk2,,Ohio,0,\nk3,NA,,,\n"
    first, second, third = read("a.csv", content, name_column="city", label_column="answer", id_column="key")
    assert (first.id, first.text) == ("k1", "Paris, Texas")
    assert [(m.start, m.end, m.gold) for m in first.mentions] == [(0, 5, ("paris-tx",))]
    assert (second.mentions, third.text, third.mentions[0].gold) == ([], "NA", None)


def test_parquet_cells_become_plain_json(read):
    file = io.BytesIO()
    pl.DataFrame({"city": ["Paris"], "label": [5.0], "day": [datetime.date(2020, 1, 2)]}).write_parquet(file)
    (document,) = read("a.parquet", file.getvalue(), name_column="city", label_column="label")
    assert (document.mentions[0].gold, document.extra["row"]["day"]) == (("5",), "2020-01-02")


def test_a_missing_column_lists_those_present(read):
    with pytest.raises(InputError, match=r"no column 'text', only 'city', 'state'.*--name-column"):
        read("a.csv", "city,state\nParis,Texas\n")


def workbook(sheets):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"default_date_format": "yyyy-mm-dd"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return file.getvalue()


def test_every_sheet_with_the_column_is_read_and_all_are_named(read, monkeypatch):
    notes = []
    monkeypatch.setattr(progress, "note", notes.append)
    sheets = {"Sum": [["id", "note"], [1, "x"]], "2023": [["text"], ["a"]], "2024": [["n", "Text"], [1, "b"]]}
    documents = read("a.xlsx", workbook(sheets))
    assert [(d.text, d.extra["sheet"]) for d in documents] == [("a", "2023"), ("b", "2024")]
    assert [note.split("sheet ")[-1] for note in notes] == [
        "Sum: Not read: it has no column 'text'.",
        "2023: Read 1 row.",
        "2024: Read 1 row.",
    ]


def test_the_cells_of_a_workbook_keep_their_values(read):
    cells = {
        "1.23e-10": 1.23e-10,
        "1.23456789012345": 1.23456789012345,
        "1e+300": 1e300,
        "123456789012345": 123456789012345,
        "007": "007",
        " a ": " a ",
        "true": True,
        "2024-03-01": datetime.date(2024, 3, 1),
        "2024-03-01 12:30:00": datetime.datetime(2024, 3, 1, 12, 30),
    }
    rows = [["text", *(f"c{number}" for number in range(len(cells)))], ["Paris", *cells.values()]]
    (document,) = read("a.xlsx", workbook({"Sheet": rows}))
    assert list(document.extra["row"].values()) == list(cells)


def test_the_values_of_json_rows_keep_their_types(read):
    row = {"city": "Paris", "n": 1.0, "ok": True, "tags": ["a"], "more": {"k": None}, "none": ""}
    (document,) = read("a.jsonl", json.dumps(row), name_column="city")
    assert json.dumps(document.extra["row"]) == json.dumps(row)
    assert document.text == "Paris, a"


def test_a_failed_lookup_is_no_label(read):
    (document,) = read("a.csv", "city,label\nLyon,#N/A\n", name_column="city", label_column="label")
    assert (document.mentions[0].gold, document.extra["row"]["label"]) == (None, "#N/A")
