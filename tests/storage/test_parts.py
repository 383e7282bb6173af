from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

from ducklink import Linker
from ducklink._core.arrays import Array
from ducklink._core.stored import stored_as
from ducklink.errors import LinkerFolderError
from ducklink.lifecycle.upgrades import open_upgraded
from ducklink.storage.draft import drafting
from ducklink.storage.parts import Part, save_arrays
from ducklink.weights import SHIPPED


@stored_as(starts="offsets", items="values")
class Renamed(NamedTuple):
    items: Array
    starts: Array


def test_files_have_the_declared_names_whatever_the_fields_are_called(tmp_path: Path) -> None:
    save_arrays(tmp_path, lists=Renamed(np.array([7, 8]), np.array([0, 2])))
    assert np.load(tmp_path / "lists.values.npy").tolist() == [7, 8]
    assert Part(tmp_path).group("lists", Renamed).starts.tolist() == [0, 2]


def test_names_must_be_declared_for_every_field(tmp_path: Path) -> None:
    pair = NamedTuple("Pair", [("left", Array), ("right", Array)])  # noqa: UP014
    with pytest.raises(TypeError, match="no names on disk"):
        save_arrays(tmp_path, pair=pair(np.zeros(1), np.zeros(1)))
    with pytest.raises(TypeError, match="declares"):
        stored_as(left="left", other="right")(pair)


@pytest.mark.parametrize("array", [np.empty((0, 3)), np.eye(3).T[::2], np.array([True]), np.ones((2, 0))])
def test_arrays_are_saved_as_numpy_saves_them(tmp_path: Path, array: Array) -> None:
    save_arrays(tmp_path, ours=array)
    np.save(tmp_path / "theirs.npy", np.ascontiguousarray(array))
    assert (tmp_path / "ours.npy").read_bytes() == (tmp_path / "theirs.npy").read_bytes()
    np.testing.assert_array_equal(Part(tmp_path)["theirs"], array, strict=True)


def test_objects_are_never_loaded_and_pickles_never_advised(tmp_path: Path) -> None:
    np.save(tmp_path / "objects.npy", np.array([{}]))
    with pytest.raises(LinkerFolderError, match="is damaged") as raised:
        Part(tmp_path)
    assert "pickle" not in str(raised.value).replace(str(tmp_path), "")


def test_parts_that_were_changed_in_memory_are_published(linker_copy: Path) -> None:
    snapshot = open_upgraded(linker_copy)
    base = snapshot.parts["base"].with_arrays(a=Renamed(np.ones(2), np.ones(1)), ab=np.arange(3))
    base = base.without("a").with_json("note.json", ["kept"])
    inode = (base.path / "entities.arrow").stat().st_ino
    with drafting(linker_copy) as draft:
        draft.keep_rest(snapshot.with_parts(base=base, lexicon=Part(SHIPPED / "lexicon")))
        draft.publish(snapshot.settings)

    linker = Linker.load(linker_copy)
    base = linker.store.base.part
    assert (base["ab"].tolist(), base.json("note.json"), "a.values" in base) == ([0, 1, 2], ["kept"], False)
    assert (base.path / "entities.arrow").stat().st_ino == inode
    assert {file.stat().st_nlink for file in linker_copy.glob("parts/*/*")} == {1}
    assert linker.verify().notes == ()
