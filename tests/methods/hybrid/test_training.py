import numpy as np
import pytest

from ducklink import Document, InputError, Linker
from ducklink.training.memory import remember, summarise
from tests.marking import marked

QUICK = {"steps": 300}
REFIT = QUICK | {"refit_mentions": 1}


def lessons(sentence, count=12):
    return [marked(f"Note {number}: {sentence}") for number in range(count)]


def answer(linker, text):
    return next(linker.link_many([marked(text)]))[0].entity


@pytest.fixture(scope="module")
def trained(linker, tmp_path_factory):
    documents = [
        *lessons("We flew to [Big D|dallas] and [Paris|paris-tx]."),
        *lessons("[Austin] signed for [Lyon|lyon] and [Gotham|not-in-the-kb]."),
    ]
    return linker.train(documents, out=tmp_path_factory.mktemp("trained") / "linker", config=QUICK)


def test_labels_teach_aliases_priors_and_nil(linker, trained):
    texts = ["He likes [Big D].", "He likes [Paris].", "[Austin] signed again."]
    assert [answer(trained, text) for text in texts] == ["dallas", "paris-tx", None]
    assert [answer(linker, text) for text in texts] == [None, "paris-fr", "austin"]
    assert trained.seen(["dallas", "venus"]) == [True, False]


def test_what_was_not_labelled_is_still_linked(trained):
    assert answer(trained, "[Mercury] is a toxic metal.") == "mercury-element"
    assert answer(trained, "We saw [Zurich].") == "zurich"


def test_labels_outside_the_kb_are_reported(trained):
    assert "12 name an entity outside the KB (such as 'not-in-the-kb')" in trained.report


def test_training_continues_from_a_trained_linker(trained, tmp_path):
    again = trained.train(lessons("We saw [Frisco|california]."), out=tmp_path / "again", config=REFIT)
    assert [answer(again, text) for text in ("In [Big D].", "In [Frisco].")] == ["dallas", "california"]


def test_a_document_is_counted_once_and_can_be_left_out(linker, trained):
    documents = lessons("[Big D|dallas] is [Big D|dallas].", 3)
    memory = remember(linker.store, documents)
    assert summarise(linker.store, memory).names.counts.tolist() == [3]
    assert summarise(linker.store, memory.without(documents[:1])).names.counts.tolist() == [2]
    relabelled = lessons("We flew to [Big D|austin] and [Paris|paris-tx].")
    assert trained.store.row("dallas") not in remember(trained.store, relabelled).rows


def test_one_labelled_mention_is_enough_to_run(linker, tmp_path):
    assert answer(linker.train([marked("[Big D|dallas]")], out=tmp_path / "one"), "In [Big D].") == "dallas"


def test_a_seed_reproduces_a_run_and_unchanged_files_are_shared(linker, tmp_path):
    documents = lessons("[Paris|paris-tx] and [Curie|marie-curie].")
    one, other = (
        linker.train(documents, out=tmp_path / name, config=REFIT, seed=3, threads=1) for name in "ab"
    )
    assert one.link("Paris and Curie", top_k=3) == other.link("Paris and Curie", top_k=3)
    source, kept = (each.store.base.part.path / "text_vectors.npy" for each in (linker, one))
    assert kept.samefile(source)


def test_an_interrupted_run_leaves_the_linker_as_it_was(linker_copy, monkeypatch):
    before = Linker.load(linker_copy)

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("ducklink.methods.hybrid.training.save_memory", interrupt)
    with pytest.raises(KeyboardInterrupt):
        before.train(lessons("[Big D|dallas]"), out=linker_copy, config=REFIT)
    after = Linker.load(linker_copy)
    assert (after.version, after.link("Paris, Texas")) == (before.version, before.link("Paris, Texas"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"train": [marked("[Paris|Q90]")]}, r"a label reads 'Q90', and an id of the KB reads '007'"),
        ({"train": [Document("No labels here.")]}, "no labelled mention"),
        ({"train": [marked("[Paris|paris-fr]"), Document("Lyon")]}, "Document 2 is not labelled"),
        ({"method": "magic"}, "no method 'magic'"),
        ({"preset": "huge"}, "no preset 'huge'"),
        ({"config": {"speed": 1}}, "unknown setting 'speed'"),
        ({"config": {"folds": "many"}}, "folds"),
        ({"config": {"without": ["luck"]}}, "'luck' is no family of features"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(linker, tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        linker.train(**{"train": lessons("[Paris|paris-fr]"), **options}, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_an_empty_file_is_named(linker, tmp_path):
    (tmp_path / "empty.jsonl").touch()
    with pytest.raises(InputError, match=r"empty\.jsonl: There is no labelled mention"):
        linker.train(tmp_path / "empty.jsonl", out=tmp_path / "out")


def test_scores_are_calibrated_to_how_often_the_labels_agree(linker, tmp_path):
    rng = np.random.default_rng(0)
    documents = [
        marked(f"Day {day} in [Paris|{'paris-tx' if rng.random() < 0.7 else 'paris-fr'}].")
        for day in range(600)
    ]
    trained = linker.train(documents, out=tmp_path / "out", config=QUICK)
    links = [trained.link(f"Day {day} in Paris.", spans=[(11, 16)])[0] for day in range(600, 900)]
    chances = [link.score if link.entity == "paris-tx" else 1 - link.score for link in links]
    assert np.mean(chances) == pytest.approx(0.7, abs=0.07)
