"""No command replaces, deletes or opens up what is not its own to."""

import errno
import os
import pickle
import shutil
import stat
from pathlib import Path

import pytest

from ducklink import Linker
from ducklink.errors import LinkerFolderError
from tests.saved_linkers import TRAIN

WACO = [{"id": "waco", "name": "Waco"}]


def train(linker: Linker, out: Path) -> Linker:
    return linker.train(TRAIN[:1], out=out, config={"folds": 2, "steps": 2}, threads=1)


def modes(folder: Path) -> set[int]:
    return {stat.S_IMODE(path.stat().st_mode) for path in [folder, *folder.rglob("*")]}


def test_train_replaces_its_source_and_its_own_output_only(
    untrained: Linker, encoder: Path, tmp_path: Path
) -> None:
    unrelated = Linker.build(WACO, out=tmp_path / "unrelated", encoder=encoder)
    with pytest.raises(LinkerFolderError, match="left alone"):
        train(untrained, unrelated.path)
    assert Linker.load(unrelated.path).version == unrelated.version

    train(untrained, tmp_path / "out")
    untrained.add(WACO)
    output = train(untrained, tmp_path / "out")
    assert output.resolve(["waco"]) == ["waco"]
    output.remove("best")
    with pytest.raises(LinkerFolderError, match="has changed since"):
        train(untrained, output.path)
    assert train(untrained, untrained.path).seen(["venus"]) == [True]


def test_folders_named_like_parts_are_left_alone(untrained: Linker, tmp_path: Path) -> None:
    for folder in (untrained.path, tmp_path / "shop"):
        for name in ("invoice-202701021430", "base-202701021430", "labels-20270102143000000000"):
            (folder / "parts" / name).mkdir(parents=True)
            (folder / "parts" / name / "mine.txt").write_text("mine")
    untrained.add(WACO)
    untrained.compact()
    with pytest.raises(LinkerFolderError, match="is not a linker"):
        Linker.build(WACO, out=tmp_path / "shop")
    assert len(list(tmp_path.rglob("mine.txt"))) == 6


def test_parts_that_a_killed_writer_left_are_deleted_by_the_next(untrained: Linker, tmp_path: Path) -> None:
    untrained.remove("007")
    before = shutil.copytree(untrained.path / "parts", tmp_path / "before")
    untrained.compact()
    after = {*(untrained.path / "parts").iterdir()}
    shutil.copytree(before, untrained.path / "parts", dirs_exist_ok=True)
    assert "Not in use" in str(untrained.verify())
    Linker.load(untrained.path).compact()
    assert {*(untrained.path / "parts").iterdir()} == after


@pytest.mark.parametrize(("file_mode", "folder_mode"), [(0o600, 0o700), (0o660, 0o770)])
def test_permissions_are_kept_and_passed_on(
    untrained: Linker, kb_folder: Path, encoder: Path, tmp_path: Path, file_mode: int, folder_mode: int
) -> None:
    for path in [untrained.path, *untrained.path.rglob("*")]:
        path.chmod(folder_mode if path.is_dir() else file_mode)
    for write in (
        lambda: untrained.add(WACO),
        untrained.compact,
        lambda: train(untrained, untrained.path),
        lambda: Linker.build(kb_folder, out=untrained.path, encoder=encoder, threads=1),
    ):
        write()
        assert modes(untrained.path) == {file_mode, folder_mode}
    train(Linker.load(untrained.path), tmp_path / "output").export(tmp_path / "export")
    assert not any(mode & ~folder_mode for name in ("output", "export") for mode in modes(tmp_path / name))


@pytest.mark.parametrize("limit", [0, 100, 1000, 4000])
def test_a_full_disk_is_one_error_and_changes_nothing(
    untrained: Linker, limit: int, monkeypatch: pytest.MonkeyPatch
) -> None:
    resource = pytest.importorskip("resource")
    monkeypatch.setattr("sys.dont_write_bytecode", True)  # Python would keep a file that the limit cut short.
    before, usual = {*untrained.path.rglob("*")}, resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit, usual[1]))
    try:
        with pytest.raises(LinkerFolderError, match=rf"{os.strerror(errno.EFBIG)}\). Nothing was changed"):
            untrained.add(WACO)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert {*untrained.path.rglob("*")} == before
    assert untrained.verify().version == untrained.version


def test_a_pickled_linker_is_the_version_that_was_sent_or_an_error(untrained: Linker) -> None:
    sent = pickle.dumps(untrained)
    assert pickle.loads(sent).version == untrained.version
    untrained.add(WACO)
    with pytest.raises(LinkerFolderError, match="has changed"):
        pickle.loads(sent)
