import numpy as np
import pytest
from gensim.models import KeyedVectors

from ducklink.errors import InputError
from ducklink.formats.word2vec import read_word2vec, write_word2vec

WORDS = ["007", 'say"what', "東京", "a,b", "no\u00a0break", "null"]
VECTORS = (np.random.default_rng(0).normal(size=(6, 6)) * 10.0 ** np.arange(-9, 9, 3)).astype(np.float32)


@pytest.mark.parametrize("name", ["out.vec", "out.vec.gz"])
def test_gensim_reads_exactly_what_we_write(tmp_path, monkeypatch, name):
    monkeypatch.setattr("ducklink.formats.word2vec._BLOCK_VALUES", 24)
    write_word2vec(tmp_path / name, WORDS, VECTORS)

    loaded = KeyedVectors.load_word2vec_format(tmp_path / name)
    assert loaded.index_to_key == WORDS
    assert np.array_equal(loaded.vectors, VECTORS)


@pytest.mark.parametrize(
    ("name", "options"),
    [("in.txt", {}), ("glove.txt", {"write_header": False}), ("in.bin.gz", {"binary": True})],
)
def test_we_read_exactly_what_gensim_writes(tmp_path, name, options):
    reference = KeyedVectors(6)
    reference.add_vectors(WORDS, VECTORS)
    reference.save_word2vec_format(str(tmp_path / name), **options)

    words, vectors = read_word2vec(tmp_path / name)
    assert words == WORDS
    assert np.array_equal(vectors, VECTORS)
    assert read_word2vec(tmp_path / name, limit=2).words == WORDS[:2]


def test_trailing_spaces_and_words_with_spaces_are_read(tmp_path):
    (tmp_path / "in.vec").write_bytes(b"the 1 2 \r\n. . . 3 4 \r\n\r\n")
    words, vectors = read_word2vec(tmp_path / "in.vec")
    assert (words, vectors.tolist()) == (["the", ". . ."], [[1, 2], [3, 4]])


def test_ids_that_would_merge_are_refused_and_the_old_file_stays(tmp_path):
    (tmp_path / "out.vec").write_text("old")
    with pytest.raises(InputError, match="'New York' and 'New_York'"):
        write_word2vec(tmp_path / "out.vec", ["New York", "New_York"], VECTORS[:2])
    assert (tmp_path / "out.vec").read_text() == "old"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("in.vec", b"", "no vectors"),
        ("in.vec", b"2 2\na 1 2\nb 1\n", "line 3: Expected a word and 2 numbers"),
        ("in.vec", b"a 1 2\nb 1 x\n", "line 2"),
        ("in.vec", b"just\nwords\n", "line 1"),
        ("in.vec", b"3 1\na 1\n", "promises 3 vectors, but 1 follow"),
        ("in.vec", b"a 1 nan\n", "not finite"),
        ("in.bin", b"2 1\na \0\0\0\0b \0", "promises 2 vectors, but 1 follow"),
        ("in.bin", b"\xba\x16O/", "line 1"),
    ],
)
def test_broken_files_are_refused(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_word2vec(tmp_path / name)
