import csv
import datetime
import json
import zipfile
from decimal import Decimal

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from python_calamine import CalamineWorkbook
from typer.testing import CliRunner

from ducklink import InputError
from ducklink.cli.app import app
from ducklink.formats import delimited, spreadsheets

ADDED = ["entity", "name", "score", "status", "candidate", "candidate_name", "candidate_score"]
AWKWARD = ["=1+1", "007", "<r><t>x</t></r>", "http://example.org", "{=SUM(A1)}", "@a", " 1e5 "]


@pytest.fixture
def run(linker):
    def invoke(source, *arguments, out=None):
        target = ["--out", source.with_name(out)] if out else []
        command = ["link", linker.path, source, "--name-column", "city", *target, *arguments]
        result = CliRunner().invoke(app, [*map(str, command)], catch_exceptions=False)
        return source.with_name(out) if out else [*map(json.loads, result.stdout.splitlines())]

    return invoke


@pytest.fixture
def cities(tmp_path):
    (tmp_path / "in.csv").write_text(
        "city,State,note\nParis,Texas,on the Seine in France\n,Ohio,\nLyon,,007\n"
    )
    return tmp_path / "in.csv"


def sheets(path):
    book = CalamineWorkbook.from_path(path)
    return [book.get_sheet_by_name(name, load_merged_cells=False).to_python() for name in book.sheet_names]


def test_a_file_gets_what_a_frame_gets_in_every_format(run, linker, cities):
    expected = linker.match(pl.read_csv(cities, infer_schema=False), "city", context="State")
    assert expected["entity"].to_list() == ["paris-tx", None, "lyon"]
    context = "--context-column", "state"
    assert pl.read_parquet(run(cities, *context, out="out.parquet")).equals(expected)
    assert pl.read_csv(run(cities, *context, out="out.csv"), schema=expected.schema).equals(expected)
    cells = [["" if cell is None else cell for cell in row] for row in expected.rows()]
    assert sheets(run(cities, *context, out="out.xlsx")) == [[expected.columns, *cells]]
    records = run(cities, *context)
    assert [{**r["row"], **{name: r[name] for name in ADDED}} for r in records] == expected.to_dicts()
    assert [len(record["mentions"]) for record in records] == [1, 0, 1]


def test_the_context_is_the_rest_of_the_row_unless_it_is_chosen(run, cities):
    texts = [run(cities, *options)[0]["text"] for options in ((), ("--context-column", ""))]
    assert texts == ["Paris, Texas, on the Seine in France", "Paris"]
    with pytest.raises(InputError, match=r"no column 'region'.*--context-column"):
        run(cities, "--context-column", "region")


def test_parquet_keeps_its_schema(run, tmp_path):
    table = pa.table(
        {
            "city": pa.array(["Lyon", None]).dictionary_encode(),
            "score": pa.array([1, None], pa.int8()),
            "at": pa.array([1, 2], pa.timestamp("ns", "Europe/Paris")),
            "price": [Decimal("1.10"), None],
            "tags": [["a"], []],
            "raw": [b"\xff", None],
        }
    )
    pq.write_table(table, tmp_path / "in.parquet")
    written = pq.read_table(run(tmp_path / "in.parquet", "--top-k", 1, "--field", "types", out="out.parquet"))
    assert written.column_names[1] == "input_score"
    assert written.select(range(6)).rename_columns(table.column_names).equals(table)
    assert written["types"].to_pylist() == [["city"], None]
    assert written["alternatives"][0][0]["entity"].as_py() == "lyon"
    assert sheets(run(tmp_path / "in.parquet", out="out.xlsx"))[0][1][3:5] == [1.1, '["a"]']


def test_a_workbook_keeps_its_types_over_several_sheets(run, tmp_path):
    day = datetime.date(2024, 3, 1)
    with xlsxwriter.Workbook(tmp_path / "in.xlsx", {"default_date_format": "d mmm yyyy"}) as book:
        first, second = book.add_worksheet("North"), book.add_worksheet("South")
        first.write("B1", "A title")
        first.write_row("B3", ["city", "code", "amount", "paid", "done"])
        first.write_row("B4", ["Lyon", "007", 12.5, day, True])
        second.write_row("A1", ["amount", "city", "code"])
        second.write_row("A2", [3, "Dallas", 7])
    [[header, *rows]] = sheets(run(tmp_path / "in.xlsx", out="out.xlsx"))
    own = ["sheet", "code", "amount", "paid", "done", "entity"]
    found = [[row[header.index(name)] for name in own] for row in rows]
    assert found == [["North", "007", 12.5, day, True, "lyon"], ["South", 7, 3, "", "", "dallas"]]
    found = pl.read_parquet(run(tmp_path / "in.xlsx", out="out.parquet")).select(own).rows()
    assert found == [("North", "007", 12.5, day, True, "lyon"), ("South", "7", 3, None, None, "dallas")]


def test_delimited_numbers_and_dates_are_such_in_a_workbook_unless_a_cell_would_change(run, cities):
    columns = {
        "amount": (["12.5", "-3", ""], [12.5, -3, ""]),
        "price": (["1.10", "2.00", "0.25"], [1.1, 2, 0.25]),
        "paid": (["2024-03-01", "", ""], [datetime.date(2024, 3, 1), "", ""]),
        "zip": (["10001", "02134", ""], None),
        "version": (["1.1", "1.10", "2"], None),
        "card": (["1", "1234567890123456", "1"], None),
        "code": (["1e5", "2", "+3"], None),
        "day": (["2024-03-01", "2024-02-30", ""], None),
    }
    pl.DataFrame({"city": "Lyon"} | {name: given for name, (given, _) in columns.items()}).write_csv(cities)
    [rows] = sheets(run(cities, out="out.xlsx"))
    written = {name: cells for name, *cells in zip(*rows, strict=True) if name in columns}
    assert written == {name: typed or given for name, (given, typed) in columns.items()}
    assert b'formatCode="0.00"' in zipfile.ZipFile(cities.with_name("out.xlsx")).read("xl/styles.xml")


def test_text_stays_text_in_every_spreadsheet(run, tmp_path):
    pl.DataFrame({"city": AWKWARD, "=2": 2**62}).write_ndjson(tmp_path / "in.jsonl")
    book = run(tmp_path / "in.jsonl", out="out.xlsx")
    assert [row[:2] for row in sheets(book)[0]] == [["city", "=2"], *([cell, str(2**62)] for cell in AWKWARD)]
    xml = zipfile.ZipFile(book).read("xl/worksheets/sheet1.xml")
    assert not any(tag in xml for tag in (b"<f>", b"<f ", b"<hyperlink"))
    with run(tmp_path / "in.jsonl", out="out.csv").open(encoding="utf-8-sig") as file:
        assert not any(cell.startswith(("=", "@")) for row in csv.reader(file) for cell in row)


def test_what_excel_cannot_hold_is_never_cut_off(run, cities, monkeypatch):
    monkeypatch.setattr(spreadsheets, "_SHEET_ROWS", 3)
    monkeypatch.setattr(spreadsheets, "_ROWS_FOR_WIDTHS", 1)
    columns = [[row[0] for row in sheet] for sheet in sheets(run(cities, out="out.xlsx"))]
    assert columns == [["city", "Paris", ""], ["city", "Lyon"]]
    cities.write_text(f"city,note\nLyon,{'x' * 40_000}\n")
    with pytest.raises(InputError, match="'note' in row 2 is longer"):
        run(cities, out="long.xlsx")
    assert not cities.with_name("long.xlsx").exists()


def test_a_table_resumes_with_all_its_rows(run, tmp_path):
    source, good = tmp_path / "in.csv", "city,n\n" + "".join(f"Lyon,{n}\n" for n in range(50))
    source.write_text(good + "a,b,c\n")
    with pytest.raises(InputError, match="50 documents are kept"):
        run(source, out="out.parquet")
    source.write_text(good + "Dallas,50\n")
    found = pl.read_parquet(run(source, out="out.parquet")).select("n", "entity").rows()
    assert found == [(str(n), "lyon" if n < 50 else "dallas") for n in range(51)]


def test_the_empty_cells_of_a_lone_column_keep_their_rows(run, cities, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 1)
    cells = ["Lyon", *[""] * 150, "Dallas"]
    cities.write_text("\n".join(["city", *cells, '""', "Austin", "", ""]))
    with xlsxwriter.Workbook(cities.with_name("in.xlsx")) as book:
        book.add_worksheet().write_column("A1", ["city", *cells, "", "Austin"])
    for source in (cities, cities.with_name("in.xlsx")):
        found = pl.read_parquet(run(source, out="out.parquet"))
        assert found["entity"].to_list() == [cell.lower() or None for cell in (*cells, "", "Austin")]
        assert found["status"][1] == "none"


def test_a_table_without_rows_keeps_its_header(run, cities):
    cities.write_text("city,State\n")
    assert sheets(run(cities, out="out.xlsx")) == [[["city", "State", *ADDED]]]
    assert pl.read_parquet(run(cities, out="out.parquet")).columns == ["city", "State", *ADDED]
