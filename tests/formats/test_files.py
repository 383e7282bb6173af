import bz2
import gzip
import lzma

import pytest

from ducklink.errors import InputError
from ducklink.formats.files import TruncatedError, atomic_output, format_suffix, open_text

TEXT = "Zürich\r\n東京\rend\n" * 50
CODECS = {".gz": gzip, ".bz2": bz2, ".xz": lzma}


def read(path):
    with open_text(path) as file:
        return file.read()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_a_byte_order_mark_is_honoured_and_line_endings_stay(tmp_path, encoding):
    (tmp_path / "a.txt").write_bytes(TEXT.encode(encoding))
    assert read(tmp_path / "a.txt") == TEXT


@pytest.mark.parametrize("suffix", CODECS)
def test_an_archive_is_read_whole_or_is_an_error(tmp_path, suffix):
    path, packed = tmp_path / f"a.txt{suffix}", CODECS[suffix].compress(TEXT.encode())
    path.write_bytes(packed)
    assert read(path) == TEXT
    path.write_bytes(packed[:-9])
    with pytest.raises(TruncatedError, match=r"a\.txt"):
        read(path)
    path.write_bytes(TEXT.encode())
    with pytest.raises(InputError, match="not compressed as its name says"):
        read(path)


def test_an_encoding_is_never_guessed(tmp_path):
    (tmp_path / "a.txt").write_bytes("one\ntwo\nZürich\n".encode("cp1252"))
    with pytest.raises(InputError, match=r"a\.txt, line 3: .*Save the file as UTF-8"):
        read(tmp_path / "a.txt")


def test_the_format_suffix_looks_past_compression():
    assert [format_suffix(name) for name in ("A.CSV.gz", "a.tsv", "a.gz")] == [".csv", ".tsv", ""]


def test_a_failed_write_leaves_the_old_file_and_no_litter(tmp_path):
    def write_half():
        with atomic_output(tmp_path / "a.txt") as scratch:
            scratch.write_text("half")
            raise KeyboardInterrupt

    (tmp_path / "a.txt").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_half()
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a.txt", "old")]


def test_writing_goes_through_a_symbolic_link(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "real")
    with atomic_output(tmp_path / "link") as scratch:
        scratch.write_text("new")
    assert (tmp_path / "real").read_text() == "new"
