from itertools import product

import pytest

from tests.marking import marked as labelled
from tests.mentions.marking import found

CITIES = {"Dallas": "dallas", "Austin": "austin", "Lyon": "lyon", "Zürich": "zurich"}
FRAMES = [
    "We drove to {} and then across Texas.",
    "Last year the {} council met in California.",
    "A storm from France reached {} on Monday.",
    "People in {} seldom talk about Texas or France.",
    "She left California for {} in the spring.",
]


def city_documents(*, partial=False):
    """This user marks cities only, with the word "downtown" before them, and never states or countries."""
    return [
        labelled(frame.format(f"[{prefix}{name}|{id}]"), partial=partial)
        for frame, (name, id), prefix in product(FRAMES, CITIES.items(), ["", "downtown "])
    ]


@pytest.fixture(scope="module")
def trained(linker, tmp_path_factory):
    documents = city_documents()
    return linker.train(
        documents,
        documents[::7],
        out=tmp_path_factory.mktemp("cities") / "linker",
        threads=1,
        config={"refit_mentions": 1},
    )


def test_learns_which_spans_this_user_marks(linker, trained):
    marked = "They flew from Texas to [downtown Paris] on Friday."
    assert found(linker, marked) == "They flew from [Texas] to downtown [Paris] on Friday."
    assert found(trained, marked) == marked


def test_partial_documents_teach_names_but_no_negatives(linker, tmp_path):
    nickname = [labelled(frame.format("[Big Smoke|dallas]"), partial=True) for frame in FRAMES]
    trained = linker.train(city_documents(partial=True) + nickname, out=tmp_path / "linker", threads=1)
    text = "They flew from Texas to Big Smoke on Friday."
    assert [link.entity for link in linker.link(text)] == ["texas"]
    assert [link.entity for link in trained.link(text)] == ["texas", "dallas"]


def test_a_few_labels_do_not_unlearn_the_rest(linker, tmp_path):
    documents = [labelled(f"We met in [{name}|{id}] last week.") for name, id in CITIES.items()]
    trained = linker.train(documents, out=tmp_path / "linker", threads=1)
    marked = "[Marie Curie] never saw [California], but she had [kidney stones]."
    assert found(trained, marked) == marked


def test_training_again_keeps_what_was_learnt(trained, tmp_path):
    more = [labelled(f"The train from [{name}|{id}] was late.") for name, id in CITIES.items()]
    again = trained.train(more, out=tmp_path / "linker", threads=1)
    marked = "They flew from Texas to [downtown Paris] on Friday."
    assert found(again, marked) == marked
