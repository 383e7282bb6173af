import numpy as np

from ducklink import Document
from ducklink.training.folds import split_by_topic, split_folds

TOPICS = [
    "cricket wicket",
    "stock market",
    "cancer therapy",
    "election ballot",
    "storm weather",
    "guitar music",
]


def test_folds_keep_neighbours_together_and_lose_nothing():
    documents = [Document(str(number)) for number in range(48)]
    folds = split_folds(documents, 4)
    assert [d.text for d in folds[0]][:4] == ["0", "1", "2", "12"]
    assert sorted(int(d.text) for fold in folds for d in fold) == list(range(48))
    assert len(split_folds(documents[:2], 4)) == 2


def test_some_topics_fall_into_one_fold_and_others_into_all(linker):
    documents = [Document(f"The {TOPICS[number % 6]}.", id=str(number)) for number in range(240)]
    folds = split_by_topic(linker.store, documents, 2, np.random.default_rng(0))
    assert sorted(int(d.id) for fold in folds for d in fold) == list(range(240))
    spread = {sum(any(topic in d.text for d in fold) for fold in folds) for topic in TOPICS}
    assert spread == {1, 2}
