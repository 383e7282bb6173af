import inspect
from itertools import combinations

import pytest
from gensim.models import KeyedVectors
from typer.testing import CliRunner

from ducklink.cli.app import app
from ducklink.cli.embed import embed
from ducklink.errors import InputError
from ducklink.graph.deepwalk import WalkSettings

CITIES, AGENTS = ["New York", "Paris", "Rome", "Oslo"], ["007", "7", "008", "009"]


@pytest.fixture
def edges(tmp_path):
    pairs = [*combinations(CITIES, 2), *combinations(AGENTS, 2), ("Oslo", "009"), ("alone", "alone")]
    path = tmp_path / "edges.csv"
    path.write_text("source,target\n" + "".join(f"{one},{other}\n" for one, other in pairs))
    return path


def run(edges, out, *options):
    arguments = ["embed", str(edges), "--out", str(out), *options]
    assert CliRunner().invoke(app, arguments, catch_exceptions=False).exit_code == 0


def test_gensim_loads_vectors_that_tell_the_groups_apart(edges, tmp_path):
    run(edges, tmp_path / "out.vec", "--dim", "12", "--walks", "50")

    vectors = KeyedVectors.load_word2vec_format(tmp_path / "out.vec")
    assert vectors.vectors.shape == (9, 12)
    assert vectors.similarity("New_York", "Paris") > vectors.similarity("New_York", "007")
    assert vectors.similarity("7", "007") > vectors.similarity("7", "Paris")
    assert not vectors["alone"].any()


def test_a_seed_and_one_thread_give_the_same_file(edges, tmp_path):
    for name in ("one.vec", "two.vec"):
        run(edges, tmp_path / name, "--seed", "3", "--threads", "1")
    assert (tmp_path / "one.vec").read_bytes() == (tmp_path / "two.vec").read_bytes()


@pytest.mark.parametrize(
    ("name", "message"), [("edges.csv", "also an input"), (".", "folder"), ("a.bin", "text")]
)
def test_an_unusable_output_is_refused_and_nothing_changes(edges, tmp_path, name, message):
    before = edges.read_bytes()
    with pytest.raises(InputError, match=message):
        run(edges, tmp_path / name)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]


def test_the_command_has_the_defaults_of_the_library():
    options = inspect.signature(embed).parameters
    names = ("dim", "walks", "length", "window", "hub_damping")
    assert WalkSettings(**{name: options[name].default for name in names}) == WalkSettings()
