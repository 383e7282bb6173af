import shutil

import polars as pl
import pytest
from typer.testing import CliRunner

from ducklink import Document, InputError, Linker, Mention
from ducklink.cli.app import app
from ducklink.inspection.findings import Cause
from tests.marking import marked

RULES = """entity,alias,rule
dallas,the big one,always
paris-tx,Paris,always
007,C++,ALWAYS
texas,York,always
,Lyon,never
,Venus Project,never
mercury-planet,Mercury,never
who,WHO,exact
who,OMS,exact
"""
TEXT = "The OMS saw the big one in Paris, France, and not in Lyon."
LINKED = [("OMS", "who"), ("the big one", "dallas"), ("Paris", "paris-tx"), ("France", "france")]


def found(linker, text, **options):
    return [(link.text, link.entity) for link in linker.link(text, min_score=0.1, **options)]


def answer(linker, text, **options):
    return next(linker.link_many([marked(text)], **options))[0].entity


def table(*rows):
    return pl.DataFrame(rows, dict.fromkeys(["entity", "alias", "rule"], pl.String), orient="row")


@pytest.fixture(scope="module")
def ruled(linker, tmp_path_factory):
    folder = tmp_path_factory.mktemp("ruled")
    (folder / "rules.csv").write_text(RULES)
    ruled = Linker.load(shutil.copytree(linker.path, folder / "linker"))
    assert "Rules added: 9, removed: 0." in str(ruled.add(folder / "rules.csv"))
    return ruled


@pytest.fixture
def own(ruled, tmp_path):
    return Linker.load(shutil.copytree(ruled.path, tmp_path / "own"))


def test_rules_act_at_once_in_raw_text(ruled):
    assert found(ruled, TEXT) == LINKED
    assert found(ruled, "Who knows who the WHO hired?") == [("WHO", "who")]
    assert found(ruled, "THE BIG ONE") == [("THE BIG ONE", "dallas")]
    assert ruled.link("the big one", min_score=1)[0].score == 1
    assert ("Lyon", None) not in found(ruled, TEXT, unknown=True)


def test_rules_act_on_given_spans(ruled):
    assert answer(ruled, "[Paris], the capital of France") == "paris-tx"
    assert answer(ruled, "[Lyon] in France", nil=False) is None
    assert answer(ruled, "[Mercury] orbits the Sun, as Venus does.", nil=False) == "mercury-element"
    assert answer(ruled, "The [WHO] said so.") == "who"
    assert answer(ruled, "The health agency [who] said so.", nil=False) != "who"
    assert answer(ruled, "The [Who] played.", nil=False) != "who"


def test_a_rule_is_about_its_own_words(ruled):
    assert found(ruled, "We write C++ and C.") == [("C++", "007")]
    assert found(ruled, "She lives in New York.") == [("New York", "new-york")]
    assert found(ruled, "The Venus Project") == []
    assert ("big. One", "dallas") not in found(ruled, "It was the big. One knew.")
    assert found(ruled, "See https://example.org/paris/") == []
    assert answer(ruled, "[Lyons] in France") == "lyon"


def test_a_rule_keeps_to_the_callers_types_and_candidates(ruled):
    assert found(ruled, "the big one", types="river") == []
    [[link]] = ruled.link_many([Document("Paris", [Mention(0, 5, candidates={"paris-fr": 1})])], nil=False)
    assert link.entity == "paris-fr"


def test_rules_survive_compact_rebuild_and_export(own, kb_folder, tmp_path):
    own.compact(threads=1)
    assert found(own, TEXT) == LINKED
    rebuilt = Linker.build(kb_folder, out=own.path, threads=1)
    assert found(rebuilt, TEXT) == LINKED
    rebuilt.export(tmp_path / "kb")
    again = Linker.build(tmp_path / "kb", out=tmp_path / "again", threads=1)
    assert found(again, TEXT) == LINKED
    assert "9 rules." in again.report
    assert "Mercury" not in again.entity("mercury-planet").aliases


def test_the_sources_rules_follow_the_sources_unless_edited(kb_folder, tmp_path):
    def build(*rows):
        return Linker.build(kb_folder, table(*rows), out=tmp_path / "out", threads=1)

    lyon, paris = (None, "Lyon", "never"), ("paris-tx", "Paris", "always")
    first = build(lyon, paris, (None, "Dallas", "never"))
    first.remove(aliases=table(lyon))
    first.add(table(("paris-fr", "paris", "always")))
    second = build(lyon, paris)
    assert [answer(second, f"[{name}], Texas", nil=False) for name in ("Lyon", "Paris", "Dallas")] == [
        "lyon",
        "paris-fr",
        "dallas",
    ]


def test_a_rule_outlasts_training_and_beats_a_label(ruled, tmp_path):
    trained = ruled.train([marked("We saw [Paris|paris-fr].")], out=tmp_path / "out")
    assert found(trained, "We saw Paris.") == [("Paris", "paris-tx")]
    assert "is labelled paris-fr, and links to paris-tx" in trained.report


def test_removing_an_entity_or_an_alias_removes_its_rules(own):
    own.remove("dallas", aliases=pl.DataFrame({"entity": ["paris-tx"], "alias": ["Paris"]}))
    own.compact(threads=1)
    assert found(own, "Paris, France") == [("Paris", "paris-fr"), ("France", "france")]
    assert not any(b"big one" in file.read_bytes() for file in own.path.rglob("*") if file.is_file())


def test_repeating_a_rule_changes_nothing(own):
    version = own.version
    own.add(pl.DataFrame({"alias": ["Lyon"], "rule": ["never"]}))
    assert own.version == version


def test_two_entities_may_share_words_in_different_letter_cases(own):
    own.add(
        table(
            *(
                (id, alias, rule)
                for id, alias in (("venus", "Ox"), ("seine", "OX"))
                for rule in ("always", "exact")
            )
        )
    )
    assert found(own, "Ox, OX and ox") == [("Ox", "venus"), ("OX", "seine")]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([("lyon", "L", "sometimes")], "The rule 'sometimes' is unknown"),
        ([(None, "L", "always")], "The rule 'always' needs an entity"),
        ([("nowhere", "L", "never")], "A rule's entity is not in the KB: 'nowhere'"),
        ([("lyon", "L", "always"), ("dallas", "l", "always")], "Two rules contradict each other"),
        ([("lyon", "L", "always"), (None, "L", "never")], "Two rules contradict each other"),
    ],
)
def test_a_bad_rule_is_named_and_changes_nothing(own, rows, message):
    with pytest.raises(InputError, match=message):
        own.add(table(*rows))
    assert Linker.load(own.path).version == own.version


def test_inspect_shows_the_rules(ruled):
    [never] = ruled.explain("We saw Lyon.", focus=(7, 11))
    assert never.why_not_linked.cause == Cause.RULE
    for arguments in (["--text", "We saw Paris."], ["paris-tx"]):
        assert (
            "'Paris' is always paris-tx"
            in CliRunner().invoke(app, ["inspect", str(ruled.path), *arguments]).output
        )
    assert "'WHO' is who only in this letter case" in ruled.portrait("who").rules
