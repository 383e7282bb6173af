import pytest

from ducklink.errors import InputError


def atom(cui, name, status="S|L|VO|S|N", language="ENG", source="MSH|ET|D900001", suppress="N"):
    return f"{cui}|{language}|{status}|A1||||{source}|{name}|0|{suppress}||\n"


PREFERRED = "P|L|PF|S|Y"
FILES = {
    "MRCONSO.RRF": atom("C0000001", '"Marsh" Ague')
    + atom("C0000001", "Fever, River", "P|L|VO|S|Y")
    + atom("C0000001", "River Fever", PREFERRED, source="MSH|MH|D900001")
    + atom("C0000001", "Fever NOS", suppress="O")
    + atom("C0000001", "Fièvre", PREFERRED, "FRE", "MSHFRE|MH|D900001")
    + atom("C0000002", "Fever", PREFERRED, source="NCI|PT|C3")
    + atom("C0000003", "Gone", PREFERRED, suppress="Y"),
    "MRDEF.RRF": "C0000001|A2|AT1||MSHFRE|Une fièvre.|N||\nC0000001|A1|AT2||MSH|<p>A fever.</p>|N||\n",
    "MRSTY.RRF": "C0000001|T047|B2|Disease or Syndrome|AT3||\nC0000003|T047|B2|Finding|AT4||\n",
    "MRREL.RRF": "C0000002|A|AUI|CHD|C0000001|A|AUI|isa|R1||MSH|MSH|||N||\n"
    "C0000001|A|AUI|PAR|C0000002|A|AUI||R2||MSH|MSH|||N||\n"
    "C0000001|A|AUI|SY|C0000001|A|AUI||R3||MSH|MSH|||N||\n",
    "MRCUI.RRF": "C0000008|2020AA|SY|||C0000001|Y|\nC0000009|2020AA|DEL|||||\n",
    "MRRANK.RRF": "0400|MSH|MH|N|\n",
}


def test_the_files_of_a_release_make_one_kb(read, write):
    folder = [write(f"META/{name}", content) for name, content in FILES.items()][0].parent  # noqa: RUF015
    kb = read(folder)
    assert kb.names == {"C0000001": "River Fever", "C0000002": "Fever"}
    fever = kb.entities["C0000001"]
    assert (fever["description"], fever["types"]) == ("A fever.", ["Disease or Syndrome"])
    assert fever["aliases"] == ["Fever, River", '"Marsh" Ague']
    assert set(fever["other_ids"]) == {"MESH:D900001", "C0000008"}
    assert kb.edges == {("C0000001", "isa", "C0000002"), ("C0000002", "PAR", "C0000001")}
    assert kb.relations["PAR"] == "parent of"
    french = read(folder, language="fr").entities
    assert [(row["name"], row["description"]) for row in french.values()] == [("Fièvre", "Une fièvre.")]


def test_names_are_known_by_their_content_and_a_broken_row_by_its_line(read, write):
    assert len(read(write("subset.txt", FILES["MRCONSO.RRF"])).names) == 2
    with pytest.raises(InputError, match="line 8: Expected the 18 fields"):
        read(write("MRCONSO.RRF", FILES["MRCONSO.RRF"] + "C1|ENG|\n"))
    with pytest.raises(InputError, match="line 7: The dump is truncated"):
        read(write("MRCONSO.RRF", FILES["MRCONSO.RRF"][:-20]))
