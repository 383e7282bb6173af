import pytest

from ducklink.errors import InputError
from ducklink.methods.duck.analysis import BoxSpace
from tests.marking import marked

pytest.importorskip("torch")

TEXT = "From [Paris|paris-tx] we drove to [Dallas|dallas] and [Austin|austin], in [Texas|texas]."


def test_the_kb_alone_gives_a_bi_encoder_that_the_ranker_weighs(linker, tmp_path):
    trained, document = linker.train(out=tmp_path / "out", threads=1), marked(TEXT)
    [before], [after] = (list(each.link_many([document], threads=1)) for each in (linker, trained))
    assert [link.entity for link in after] == [mention.gold[0] for mention in document.mentions]
    assert after[0].score != before[0].score
    assert BoxSpace.exists(trained.store)


def test_dev_documents_keep_it_from_doing_harm(linker, tmp_path, monkeypatch):
    # The weight that stands without dev documents now turns the bi-encoder's ranking upside down.
    monkeypatch.setattr("ducklink.methods.hybrid.from_kb._WEIGHTS", (-1000.0, 0.0))
    document = marked(TEXT)

    def right(trained):
        [links] = trained.link_many([document], nil=False, threads=1)
        return sum(
            link.entity in mention.gold for link, mention in zip(links, document.mentions, strict=True)
        )

    unchecked, checked = (
        linker.train(dev=dev, out=tmp_path / str(len(dev)), threads=1) for dev in ([], [document])
    )
    assert right(unchecked) < right(checked) == right(linker) == 4
    assert "gets 4 dev mentions right, against 4" in checked.report


def test_a_linker_that_has_learnt_from_labels_is_left_alone(linker, tmp_path):
    trained = linker.train([marked(TEXT)], out=tmp_path / "labelled", threads=1)
    with pytest.raises(InputError, match="has learnt from labels"):
        trained.train(out=tmp_path / "out", threads=1)
