import gzip
import json
import zipfile

import polars as pl
import pytest

from ducklink.errors import InputError
from ducklink.formats import delimited, json_tables

CLEAN = "id,name,aliases,popularity\n007,NA,Bond|James,12.5\n7,null,,\n"
RECORDS = [
    {"id": "007", "name": "NA", "aliases": ["Bond", "James"], "popularity": 12.5},
    {"id": 7, "name": "null"},
]


def test_ids_and_names_stay_as_written(read, write):
    entities = read(write("entities.csv", CLEAN)).entities
    assert [(e["id"], e["name"], e["aliases"], e["popularity"], e["types"]) for e in entities.values()] == [
        ("007", "NA", ["Bond", "James"], 12.5, []),
        ("7", "null", [], None, []),
    ]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", CLEAN.replace(",", ";")),
        ("a.csv", "sep=;\r\n" + CLEAN.replace(",", ";").replace("\n", "\r\n")),
        ("a.csv", CLEAN.replace("\n", "\r").encode("utf-8-sig")),
        ("a.txt", CLEAN.replace(",", "\t").encode("utf-16")),
        (
            "a.csv",
            "Our agents,,,\n,,,\nID, Name ,ALIASES,Popularity\n\n007, NA , Bond | James,12.5\n7,null\n",
        ),
        ("a.csv", CLEAN.replace("Bond|James", "\"['Bond', 'James']\"")),
        ("a.csv", CLEAN.replace("Bond|James", "['Bond' 'James']")),
        ("a.csv.gz", gzip.compress(CLEAN.encode(), mtime=0)),
        ("a.jsonl", "\n".join(map(json.dumps, RECORDS))),
        ("a.json", json.dumps(RECORDS, indent=2)),
    ],
)
def test_a_table_is_the_same_however_it_was_saved(read, write, name, content):
    assert read(write(name, content)).entities == read(write("clean.csv", CLEAN)).entities


def test_a_folder_holds_the_four_tables_in_any_formats(read, write, tmp_path):
    write("kb/Entities.csv", "id,name\n1,Ada\n2,Bob\n")
    write("kb/relations.jsonl", '{"id": "knows", "name": "knows well"}')
    write("kb/edges/part-0.tsv", "subject\trelation\tobject\n1\tknows\t2\n2\t\tout\n")
    write("kb/train.jsonl", '{"id": "1", "text": "not a table of ours"}')
    pl.DataFrame({"entity": [1], "alias": ["Countess"], "count": [0]}).write_parquet(
        tmp_path / "kb/aliases.parquet"
    )
    kb = read(tmp_path / "kb")
    assert kb.names == {"1": "Ada", "2": "Bob"}
    assert kb.aliases == [("1", "Countess", 0)]
    assert kb.edges == {("1", "knows", "2"), ("2", None, "out")}
    assert kb.relations == {"knows": "knows well"}
    assert "train.jsonl" in kb.notes


def test_a_zip_archive_is_a_folder(read, tmp_path):
    with zipfile.ZipFile(tmp_path / "kb.zip", "w") as archive:
        archive.writestr("kb/entities.csv", CLEAN)
    assert read(tmp_path / "kb.zip").names == {"007": "NA", "7": "null"}


def test_each_sheet_of_a_workbook_is_a_table(read, tmp_path):
    import xlsxwriter

    with xlsxwriter.Workbook(tmp_path / "kb.xlsx") as book:
        pl.DataFrame({"Read me": ["Nothing here"]}).write_excel(book, "Notes")
        pl.DataFrame({"ID": [1, 2], "Name": ["Ada", "Bob"]}).write_excel(book, "People")
        pl.DataFrame({"subject": [1], "object": [2]}).write_excel(book, "Sheet3")
        pl.DataFrame({"id": ["r"], "name": ["rel"]}).write_excel(book, "Relations")
    kb = read(tmp_path / "kb.xlsx")
    assert (kb.names, kb.edges, kb.relations) == ({"1": "Ada", "2": "Bob"}, {("1", None, "2")}, {"r": "rel"})
    assert "sheet Notes: Not read" in kb.notes


def test_parquet_that_needs_cleaning_is_cleaned_and_counted(read, write, tmp_path):
    edges = pl.DataFrame(
        {"subject": [1.0, None, 2.0], "relation": ["", "r", " r "], "object": ["2", "1", "1"]}
    )
    edges.write_parquet(tmp_path / "edges.parquet")
    kb = read(write("entities.csv", "id,name\n1,a\n2,b\n3,\n"), tmp_path / "edges.parquet")
    assert kb.edges == {("1", None, "2"), ("2", "r", "1")}
    assert "rows with no subject or no object: 1, first on line 2" in kb.notes
    assert "no name: 1, such as '3'" in kb.notes


def test_own_columns_and_list_separator(read, write):
    path = write("a.tsv", "# Terms\n# Code\tTerm\tShort\tOld\tParents\tNote\n#\nA\tFlu\tf; g\th\tB;C\tx\n")
    columns = {"id": "code", "name": "Term", "aliases": ["Short", "Old"], "edges.is_a": "Parents"}
    kb = read(path, columns=columns, list_separator=";")
    assert kb.entities["A"]["aliases"] == ["f", "g", "h"]
    assert kb.edges == {("A", "is_a", "B"), ("A", "is_a", "C")}
    assert "Columns not used: 'Note'" in kb.notes


def test_columns_by_position_mean_that_there_is_no_header(read, write):
    assert read(write("a.csv", "Ada,1\nBob,2\n"), columns={"id": "2", "name": "1"}).names == {
        "1": "Ada",
        "2": "Bob",
    }


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("id,title\n1,a\n", {}, "a.csv: Missing column 'name'.*'title'.*--columns name="),
        ("id,name\n1,a\n2,b\n1,c\n", {}, "a.csv, line 4: Duplicate id '1', first seen on line 2"),
        ('id,name,popularity\n1,a,"1,234"\n', {}, "a.csv, line 2: The popularity '1,234'"),
        ("id;name;popularity\n1;a;950\n2;b;1.200\n", {}, "line 3: The popularity '1.200' could mean two"),
        ("id,name,popularity\n1,a,-1\n", {}, "line 2: The popularity '-1'"),
        ("id,name\n", {}, "no entities"),
        ("", {}, "no entities"),
        ("id,name\n1,a\n", {"columns": {"aliases": "Synonms"}}, "No table has the column 'Synonms'"),
        ("id,name\n1,a\n", {"columns": {"title": "name"}}, "cannot fill 'title'"),
        ("id,name\n1,a\n", {"links_corpus": "links.jsonl"}, "needs either a Wikipedia"),
        ("id,name\n1,a\n", {"language": "French"}, "not a language code"),
    ],
)
def test_bad_input_names_cause_and_remedy(read, write, content, options, message):
    with pytest.raises(InputError, match=message):
        read(write("a.csv", content), **options)


@pytest.mark.parametrize("numbers", [["1.200", "2.125"], ["950", "1.200", "0.125"], ["950", "1.2000"]])
def test_a_point_that_is_plainly_decimal_is_read_so(read, write, numbers):
    rows = "".join(f"{id},a,{number}\n" for id, number in enumerate(numbers))
    entities = read(write("a.csv", f"id,name,popularity\n{rows}")).entities
    assert [entity["popularity"] for entity in entities.values()] == [*map(float, numbers)]


def test_an_edit_needs_neither_names_nor_entities(read, write):
    assert read(write("a.csv", "id,description\n1,new\n"), edit=True).names == {"1": None}
    assert read(write("b.csv", "entity,alias\n1,x\n"), edit=True).aliases == [("1", "x", None)]


@pytest.mark.parametrize("limit", [(delimited, "BLOCK_CHARACTERS"), (json_tables, "_BATCH_CELLS")])
def test_edges_that_follow_the_nodes_in_a_later_batch_are_read(read, write, monkeypatch, limit):
    monkeypatch.setattr(*limit, 1)
    records = [{"id": "a", "name": "A"}, {"id": "b", "name": "B", "size": 1}, {"subject": "a", "object": "b"}]
    kb = read(write("graph.jsonl", "\n".join(map(json.dumps, records))))
    assert (kb.names, kb.edges) == ({"a": "A", "b": "B"}, {("a", None, "b")})


@pytest.mark.parametrize(
    ("name", "copy"),
    [
        *(
            ("entities.csv", f"entities{end}")
            for end in (".bak.csv", ".csv.bak", ".csv~", ".v1.csv", ".2023.csv")
        ),
        *(("people.csv", f"people{end}.csv") for end in ("_old", " (1)", " - Copy", " copy 2", ".backup")),
        ("people.csv", "Copy of people.csv"),
        ("people.csv", "_more.csv"),
    ],
)
def test_a_copy_in_a_folder_is_not_read_and_the_report_names_both(read, write, name, copy):
    path = write(f"kb/{name}", "id,name\n1,New\n")
    other = write(f"kb/{copy}", "id,name\n1,Old\n2,Gone\n")
    kb = read(path.parent)
    assert kb.names == {"1": "New"}
    assert kb.notes == f"Read {path} (1 row of entities).\nNot read, unless named as a source: {other}."
    both = read(path.parent, other)
    assert both.names == {"1": "New", "2": "Gone"}
    assert both.notes.endswith("merged with the earlier source winning: 1.")


@pytest.mark.parametrize(
    "names",
    [("entities.csv", "entities-2.csv"), ("entities.en.csv", "entities.fr.csv"), ("a.csv", "b_old.csv")],
)
def test_the_parts_of_a_table_are_all_read(read, write, names):
    paths = [write(f"kb/{name}", f"id,name\n{number},a\n") for number, name in enumerate(names)]
    kb = read(paths[0].parent)
    assert (len(kb.entities), all(str(path) in kb.notes for path in paths)) == (2, True)


def test_a_lone_file_is_read_whatever_its_name(read, write):
    assert read(write("kb/entities.csv.bak", "id,name\n1,a\n").parent).names == {"1": "a"}


def test_a_file_that_is_named_twice_is_read_once(read, write):
    path = write("kb/aliases.csv", "entity,alias,count\n1,x,2\n")
    assert read(path.parent, path, edit=True).aliases == [("1", "x", 2)]


@pytest.mark.parametrize(
    ("cell", "hint"),
    [("a; b", "';'"), ('"a, b"', "','"), ('"a\nb"', r"'\n'"), ("a|b; c", None), ("\"['a', 'b']\"", None)],
)
def test_another_list_separator_is_pointed_out(read, write, cell, hint):
    notes = read(write("a.csv", f"id,name,aliases\n1,A,{cell}\n")).notes
    assert f"--list-separator {hint}" in notes if hint else "--list-separator" not in notes


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "id,name\n1,Zürich\n"),
        ("a.jsonl", '{"id": 1, "name": "Zürich"}\n'),
        ("a.obo", "[Term]\nid: X:1\nname: Zürich\n"),
        ("a.ttl", '<http://a.example/1> <http://www.w3.org/2000/01/rdf-schema#label> "Zürich" .'),
        ("a.jsonld", '{"@context": "https://schema.org", "@id": "http://a.example/1", "name": "Zürich"}'),
        ("a.json", '{"type": "item", "id": "Q1", "labels": {"en": {"value": "Zürich"}}}\n'),
        ("a.txt", "CH.ZH\tZürich\tZurich\t1\n"),
    ],
)
def test_every_text_format_takes_an_encoding_and_points_to_it(read, write, name, content):
    for encoding in ("utf-16-le", "cp1252"):
        path = write(name, content.encode(encoding))
        assert [*read(path, encoding=encoding).names.values()] == ["Zürich"]
    with pytest.raises(InputError, match="--encoding"):
        read(path)


@pytest.mark.parametrize("depth", [300, 50_000])
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", "%s"),
        ("a.jsonl", '{"id": 1, "name": "a", "more": %s}'),
        ("a.jsonld", '{"@id": "a", "more": %s}'),
    ],
)
def test_deeply_nested_json_is_refused(read, write, name, content, depth):
    with pytest.raises(InputError, match="nested more than 200"):
        read(write(name, content % ("[" * depth + "]" * depth)))
