import re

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


def test_dev_documents_keep_it_from_doing_harm(linker, tmp_path):
    report = linker.train(dev=[marked(TEXT)], out=tmp_path / "out", threads=1).report
    after, before = map(int, re.search(r"gets (\d+) dev mentions right, against (\d+)", report).groups())
    assert after >= before > 0


def test_a_linker_that_has_learnt_from_labels_is_left_alone(linker, tmp_path):
    trained = linker.train([marked(TEXT)], out=tmp_path / "labelled", threads=1)
    with pytest.raises(InputError, match="has learnt from labels"):
        trained.train(out=tmp_path / "out", threads=1)
