import pytest

from ducklink.cli.source_options import source_options
from ducklink.errors import InputError


def test_pairs_and_a_file_give_the_same_mapping(tmp_path):
    (tmp_path / "map.toml").write_text(
        'id = ["Code"]\naliases = ["Short", "Old, rare"]\nedges.is_a = ["Parents"]\n'
    )
    expected = {"id": ["Code"], "aliases": ["Short", "Old, rare"], "edges.is_a": ["Parents"]}
    assert source_options(columns=["id=Code, aliases=Short+Old, rare,edges.is_a=Parents"]).columns == expected
    assert source_options(columns=[str(tmp_path / "map.toml")]).columns == expected


def test_a_mapping_that_is_neither_is_refused():
    with pytest.raises(InputError, match="neither a file nor pairs"):
        source_options(columns=["id:Code"])
