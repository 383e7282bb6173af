import json

import pytest
from typer.testing import CliRunner

from ducklink.cli.app import app
from ducklink.errors import InputError

TEXT = "Parisians [b]left\x1b Paris for Dallas, Texas."


@pytest.fixture
def run(linker):
    def invoke(*arguments):
        command = ["inspect", str(linker.path), *arguments]
        return CliRunner().invoke(app, command, env={"COLUMNS": "160"}, catch_exceptions=False).stdout

    return invoke


def test_a_decision_is_explained_and_its_text_stays_text(run):
    shown = run("--text", TEXT, "--mention", "Paris")
    assert "Paris → located in → Texas" in shown
    assert "[b]left\ufffd" in shown


def test_words_without_a_link_are_explained(run):
    shown = run("--text", TEXT, "--mention", "Dallas", "--min-score", "1")
    assert all(part in shown for part in ("Not linked", "below the threshold of 1", "As a given span", "NIL"))


def test_a_mention_is_a_whole_word_or_a_span(run):
    explanation = json.loads(run("--text", TEXT, "--mention", "Paris", "--json"))
    assert (explanation["link"]["start"], explanation["link"]["entity"]) == (19, "paris-tx")
    assert json.loads(run("--text", TEXT, "--span", "19:24", "--json")) == explanation


def test_an_entity_is_shown_by_id_or_by_name(run):
    shown = run("Paris")
    assert all(part in shown for part in ("City of Light", "Seine", "Nearest by text", "Nearest by graph"))
    assert "paris-tx" in shown.partition("Other matches")[2]
    assert json.loads(run("paris-tx", "--json"))["entity"]["popularity"] == 25_000


def test_edges_read_from_subject_to_object(run):
    assert "2 of 3; --top-k 3 lists all" in run("texas", "--top-k", "2")
    shown = run("texas", "--top-k", "3")
    assert "Texas → capital → Austin" in shown
    assert "Paris  city in Lamar County, Texas  paris-tx → located in → Texas" in shown


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((), "Give either"),
        (("--text", TEXT, "--mention", "Lyon"), "does not hold"),
        (("--text", TEXT, "--span", "5"), "START:END"),
        (("texas", "--span", "0:1"), "Give --text"),
        (("?!",), "No entity"),
    ],
)
def test_bad_arguments_are_named(run, arguments, cause):
    with pytest.raises(InputError, match=cause):
        run(*arguments)
