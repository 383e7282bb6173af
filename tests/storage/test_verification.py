import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

import ducklink
from ducklink import Linker
from ducklink.cli.app import app
from ducklink.errors import LinkerFolderError
from ducklink.storage import checksums
from ducklink.storage.parts import MANIFEST

BETWEEN_SAMPLES = 5000


def flip(file: Path, position: int = BETWEEN_SAMPLES) -> Path:
    content = bytearray(file.read_bytes())
    content[min(position, len(content) - 1)] ^= 1
    file.unlink()
    file.write_bytes(content)
    return file


def large_file(linker: Path) -> Path:
    return next(linker.glob("parts/encoder-*/table.npy"))


@pytest.fixture
def read_in_full(monkeypatch: pytest.MonkeyPatch) -> list[Path]:
    files, full_checksum = [], checksums.full_checksum
    monkeypatch.setattr(checksums, "full_checksum", lambda file: files.append(file) or full_checksum(file))
    return files


def test_one_flipped_bit_in_any_file_is_named(linker_copy: Path) -> None:
    assert ducklink.verify(linker_copy).notes == ()
    files = [flip(file) for file in linker_copy.glob("parts/*/*")]
    with pytest.raises(LinkerFolderError) as raised:
        ducklink.verify(linker_copy)
    assert all(f"{file} is damaged" in str(raised.value) for file in files)


def test_a_changed_manifest_and_a_missing_file_are_named(linker_copy: Path) -> None:
    manifest = linker_copy / MANIFEST
    manifest.write_text(manifest.read_text().replace("urn:ducklink", "urn:ducklinc"))
    large_file(linker_copy).unlink()
    with pytest.raises(LinkerFolderError, match=rf"(?s){MANIFEST} is damaged.*table.npy is missing"):
        ducklink.verify(linker_copy)


def test_the_command_fails_on_damage_that_loading_misses(linker_copy: Path) -> None:
    assert "No damage found" in CliRunner().invoke(app, ["verify", str(linker_copy)]).stdout
    flip(large_file(linker_copy))
    Linker.load(linker_copy)
    result = CliRunner().invoke(app, ["verify", str(linker_copy)])
    assert result.exit_code == 1
    assert "table.npy is damaged" in str(result.exception)


def test_an_edit_neither_rereads_nor_approves_the_other_parts(
    linker_copy: Path, read_in_full: list[Path]
) -> None:
    flip(large_file(linker_copy))
    linker = Linker.load(linker_copy)
    linker.add([{"id": "waco", "name": "Waco"}])
    assert not [file for file in read_in_full if file.parent.parent == linker_copy / "parts"]
    with pytest.raises(LinkerFolderError, match=r"table\.npy is damaged"):
        linker.verify()


def test_a_later_check_reads_only_what_has_changed(linker_copy: Path, read_in_full: list[Path]) -> None:
    first = ducklink.verify(linker_copy)
    read_in_full.clear()
    flip(large_file(linker_copy))
    with pytest.raises(LinkerFolderError, match=r"table\.npy is damaged"):
        ducklink.verify(linker_copy, since=first)
    assert read_in_full == [large_file(linker_copy)]


def test_stray_files_in_a_part_are_ignored(linker_copy: Path) -> None:
    [base] = linker_copy.glob("parts/base-*")
    for name, content in {"._centre.npy": b"\0\5\26\7", "centre copy.npy": b"x", "Thumbs.db": b""}.items():
        (base / name).write_bytes(content)
    linker = Linker.load(linker_copy)
    linker.remove("best")
    assert linker.verify().notes == ()
    assert "Thumbs.db" not in json.loads((linker_copy / MANIFEST).read_text())["checksums"][base.name]
