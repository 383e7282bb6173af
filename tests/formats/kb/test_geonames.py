import pytest

from ducklink.errors import InputError


def place(identifier, name, kind, region):
    cells = [identifier, name, name, "Eli,Ili", "52.4", "-0.26", *kind.split("."), "GB", "", region]
    return "\t".join([*cells, "", "", "", "20000", "", "9", "Europe/London", "2020-01-01"]) + "\n"


PLACES = place("1", '"Ely', "P.PPL", "ENG") + place("2", "England", "A.ADM1", "ENG")
COUNTRY = "\t".join(["GB", "GBR", "826", "UK", "Britain", "London", "1", "60", *[""] * 8, "3", "", ""])


def test_the_code_lists_describe_and_connect_places(read, write, tmp_path):
    write("dump/GB.txt", PLACES)
    write("dump/countryInfo.txt", f"# A comment\n{COUNTRY}\n")
    write("dump/featureCodes_en.txt", "P.PPL\tpopulated place\ta town\n")
    write(
        "dump/alternateNamesV2.txt",
        "7\t1\ten\tIsle\t\t\t\t\t\t\n8\t1\tlink\thttp://example.org\t\t\t\t\t\t\n",
    )
    kb = read(tmp_path / "dump")
    assert kb.names == {"1": '"Ely', "2": "England", "3": "Britain"}
    ely = kb.entities["1"]
    assert ely["description"] == "populated place in England, Britain"
    assert (ely["aliases"], ely["popularity"], ely["types"]) == (["Eli", "Ili"], 20000, ["P", "PPL"])
    assert kb.edges == {("1", "in_admin1", "2"), ("1", "in_country", "3"), ("2", "in_country", "3")}
    assert kb.aliases == [("1", "Isle", None)]


def test_a_short_row_is_an_error(read, write):
    with pytest.raises(InputError, match=r"line 3: A row .* needs 19 cells"):
        read(write("GB.txt", PLACES + "3\tx\n"))
    with pytest.raises(InputError, match=r"line 2: .*truncated"):
        read(write("GB.txt", PLACES[:-40]))
    assert set(read(write("GB.txt", PLACES[:-40]), allow_truncated=True).entities) == {"1"}
