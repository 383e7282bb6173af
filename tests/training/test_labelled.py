import numpy as np
import pytest

from ducklink import Document, InputError, Mention
from ducklink.formats.corpus.options import CorpusOptions
from ducklink.mentions.detector import Detector
from ducklink.training import detector_examples
from ducklink.training.examples import with_unlabelled
from ducklink.training.labelled import hold_out, set_aside_unlabelled
from ducklink.training.memory import remember
from tests.marking import marked

QUICK = {"steps": 100}


def test_blank_label_cells_are_skipped_and_counted(linker, tmp_path):
    (tmp_path / "labels.csv").write_text("city,label\n" + "Dallas,dallas\nLyon,\n" * 20)
    reading = CorpusOptions(name_column="city", label_column="label")
    trained = linker.train(tmp_path / "labels.csv", out=tmp_path / "out", reading=reading, config=QUICK)
    assert "20 mentions in 20 documents; 20 more have no label" in trained.report
    assert trained.link("Lyon", spans=[(0, 4)])[0].entity == "lyon"

    only_spans = set_aside_unlabelled([marked("[Dallas|?]")])
    assert remember(trained.store, only_spans).rows.tolist() == remember(trained.store, []).rows.tolist()


def test_an_unlabelled_mention_is_still_found_and_linked(linker, tmp_path):
    documents = [marked(f"On day {day} we left [Dallas|dallas] for [Lyon|?].") for day in range(20)]
    documents += [marked(f"On day {day} we left [Lyon|?].") for day in range(20)]
    trained = linker.train(documents, out=tmp_path / "out", config=QUICK)
    assert [link.entity for link in trained.link("Then we left Dallas for Lyon.")] == ["dallas", "lyon"]


def test_the_detector_takes_an_unlabelled_span_as_a_mention_and_not_as_a_wrong_link(linker):
    def examples(text):
        documents = [*map(with_unlabelled, set_aside_unlabelled([marked(text)]))]
        (batch,) = detector_examples.read_marked(linker.store, documents)
        detector, method = Detector.load(linker.store), linker._pipeline.method
        spans = detector_examples.span_examples(detector, batch, np.random.default_rng(0))
        links = detector_examples.joined([*detector_examples.link_examples(detector, method, batch)])
        return spans.right.sum(), links.right.tolist()

    assert examples("we left [Dallas|dallas] for Lyon") == (1, [True, False])
    assert examples("we left [Dallas|dallas] for [Lyon|?]") == (2, [True])


def test_a_rejected_span_is_unmarked_text():
    (document,) = set_aside_unlabelled([Document("Best", [Mention(0, 4, rejected=True)])])
    assert with_unlabelled(document).mentions == []


def test_the_only_labelled_document_is_never_held_out():
    documents = set_aside_unlabelled([marked("[Dallas|dallas]"), *[marked("[Lyon|?]")] * 20])
    assert all(documents[0] in hold_out(documents, seed)[0] for seed in range(30))


def test_mentions_without_any_label_are_refused(linker, tmp_path):
    with pytest.raises(InputError, match="None of the training mentions has a label"):
        linker.train([marked("[Lyon|?]")], out=tmp_path / "out")
