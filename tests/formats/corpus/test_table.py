import datetime
import io

import polars as pl
import pytest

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
