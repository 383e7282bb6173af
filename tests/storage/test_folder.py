import errno
import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from typing import Any

import pytest

from ducklink import InputError, Linker
from ducklink.errors import LinkerFolderError
from ducklink.kb.base import BaseWriter
from ducklink.storage.parts import MANIFEST

KILLED_BEFORE_THE_GRAPH = """
import os, signal, sys
from ducklink import Linker
from ducklink.kb.base import BaseWriter
BaseWriter._graph = lambda self: os.kill(os.getpid(), signal.SIGKILL)
Linker.build(sys.argv[1], out=sys.argv[2], threads=1)
"""


def names_in(folder: Path) -> set[str]:
    return {path.name for path in folder.iterdir()}


def base_files(linker: Linker) -> dict[str, bytes]:
    return {file.name: file.read_bytes() for file in linker.store.base.part.path.iterdir()}


def interrupt(source: Path, out: Path) -> None:
    def stop(_: BaseWriter) -> None:
        raise KeyboardInterrupt

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(BaseWriter, "_graph", stop)
        with pytest.raises(KeyboardInterrupt):
            Linker.build(source, out=out, threads=1)


def test_a_killed_build_leaves_the_old_linker_and_resumes_to_the_same_bytes(
    linker: Linker, linker_copy: Path, kb_folder: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    killed = subprocess.run([sys.executable, "-c", KILLED_BEFORE_THE_GRAPH, kb_folder, linker_copy])
    assert killed.returncode == -signal.SIGKILL
    assert Linker.load(linker_copy).version == linker.version

    monkeypatch.delattr(BaseWriter, "_records")
    resumed = Linker.build(kb_folder, out=linker_copy, threads=1)
    assert (base_files(resumed), resumed.report) == (base_files(linker), linker.report)
    assert names_in(linker_copy) == {MANIFEST, "parts"}
    assert len(names_in(linker_copy / "parts")) == len(resumed.store.snapshot.parts)


def test_a_build_starts_again_when_a_source_has_changed(kb_folder: Path, tmp_path: Path) -> None:
    source = shutil.copytree(kb_folder, tmp_path / "kb")
    interrupt(source, source / "linker")
    with pytest.raises(LinkerFolderError, match="unfinished"):
        Linker.load(source / "linker")
    entities = source / "entities.csv"
    entities.write_bytes(entities.read_bytes().replace(b"Dallas", b"Dulles"))
    assert Linker.build(source, out=source / "linker").entity("dallas").name == "Dulles"


def test_another_seed_gives_other_graph_vectors(linker: Linker, kb_folder: Path, tmp_path: Path) -> None:
    other = Linker.build(kb_folder, out=tmp_path / "other", seed=1, threads=1)
    assert base_files(other)["graph_vectors.npy"] != base_files(linker)["graph_vectors.npy"]
    assert names_in(tmp_path) == {"other"}


@pytest.mark.parametrize("own", ["out", "out/notes.txt", f"out/{MANIFEST}", "out/parts/bolts.csv"])
def test_what_is_not_a_linker_is_never_replaced(kb_folder: Path, tmp_path: Path, own: str) -> None:
    (tmp_path / own).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / own).write_text("mine")
    with pytest.raises(LinkerFolderError, match="is not a linker, so it is left alone"):
        Linker.build(kb_folder, out=tmp_path / "out")
    assert [file.read_text() for file in tmp_path.rglob("*") if file.is_file()] == ["mine"]


def test_sources_kept_inside_a_linker_survive_its_rebuild(kb_folder: Path, linker_copy: Path) -> None:
    for folder in (linker_copy, linker_copy / "parts" / "kb"):
        shutil.copytree(kb_folder, folder, dirs_exist_ok=True)
    assert len(Linker.build(linker_copy, out=linker_copy)) == 26
    assert names_in(kb_folder) <= names_in(linker_copy) & names_in(linker_copy / "parts" / "kb")


def test_a_failed_build_leaves_nothing(tmp_path: Path) -> None:
    with pytest.raises(InputError, match="no such file"):
        Linker.build(tmp_path / "absent.csv", out=tmp_path / "out")
    assert not names_in(tmp_path)


def test_a_folder_that_cannot_be_written_links_but_refuses_edits(
    linker_copy: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    def refuse(*_: object, **__: object) -> None:
        raise OSError(errno.EROFS, "Read-only file system")

    # Permissions would not stop root.
    monkeypatch.setattr("filelock.FileLock.acquire", refuse)
    linker = Linker.load(linker_copy)
    assert linker.link("We flew to Dallas.")[0].entity == "dallas"
    with pytest.raises(LinkerFolderError, match="cannot be written to"):
        linker.remove("dallas")


def test_damage_to_a_file_is_named_at_load(linker_copy: Path) -> None:
    for name in (
        "base-*/entities.arrow",
        "base-*/*.faiss",
        "base-*/neighbours.values.npy",
        "*/tokenizer.json",
    ):
        (file,) = linker_copy.glob(f"parts/{name}")
        whole = file.read_bytes()
        for damaged in (whole[:-1], whole[:-1] + bytes([whole[-1] ^ 1]), None):
            file.unlink()
            if damaged is not None:
                file.write_bytes(damaged)
            with pytest.raises(LinkerFolderError, match=f"{file.name} is (damaged|missing)"):
                Linker.load(linker_copy)
        file.write_bytes(whole)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 99}, "Upgrade ducklink"),
        ({"parts": {"base": "../../elsewhere"}}, "outside the folder"),
        ({"parts": {}}, "has no base"),
        ({"settings": None}, "is damaged"),
        ({"checksums": 7}, "is damaged"),
    ],
)
def test_a_bad_manifest_is_explained(linker_copy: Path, change: dict[str, Any], message: str) -> None:
    manifest = linker_copy / MANIFEST
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | change))
    with pytest.raises(LinkerFolderError, match=message):
        Linker.load(linker_copy)


def test_a_linker_is_no_source_but_may_lie_beside_one(linker_copy: Path) -> None:
    with pytest.raises(InputError, match="This is a linker, not a knowledge base"):
        Linker.build(linker_copy, out=linker_copy)
    (linker_copy / "people.csv").write_text("id,name\nada,Ada Lovelace\n")
    assert len(Linker.build(linker_copy, out=linker_copy, threads=1)) == 1
