import bz2
import gzip
import lzma

import pytest

from ducklink.errors import InputError
from ducklink.formats.files import TruncatedError, check_encoding, format_suffix, open_text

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
    with pytest.raises(InputError, match=r"a\.txt, line 3: .*--encoding"):
        read(tmp_path / "a.txt")


def test_the_format_suffix_looks_past_compression():
    assert [format_suffix(name) for name in ("A.CSV.gz", "a.tsv", "a.gz")] == [".csv", ".tsv", ""]


@pytest.mark.parametrize("encoding", ["cp1252", "mac_roman", "utf-16-le", "UTF8"])
def test_a_named_encoding_is_used_unless_the_file_has_a_byte_order_mark(tmp_path, encoding):
    for saved_as in (encoding, "utf-8-sig", "utf-16"):
        (tmp_path / "a.txt").write_bytes("Zürich’s".encode(saved_as))
        with open_text(tmp_path / "a.txt", encoding) as file:
            assert file.read() == "Zürich’s"


def test_utf_16_without_its_mark_is_not_taken_for_utf_8(tmp_path):
    (tmp_path / "a.txt").write_bytes("Paris".encode("utf-16-le"))
    with pytest.raises(InputError, match="--encoding utf-16-le"):
        read(tmp_path / "a.txt")


@pytest.mark.parametrize("name", ["ansii", "base64", "", "a\0"])
def test_an_unknown_encoding_is_refused(name):
    with pytest.raises(InputError, match="There is no encoding"):
        check_encoding(name)
