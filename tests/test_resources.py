"""A version that is no longer used gives back its files at once, with no help from the garbage collector."""

import gc
import weakref

import psutil
import pytest

from ducklink import Linker

TEXT = "We flew from Dalas to Paris."


@pytest.fixture(autouse=True)
def _no_garbage_collection():
    gc.disable()
    yield
    gc.enable()


def test_a_loaded_linker_holds_no_file_open(linker_copy):
    linker = Linker.load(linker_copy)
    linker.link(TEXT, spans=[(13, 18)])
    assert not [file for file in psutil.Process().open_files() if str(linker_copy) in file.path]


def test_an_edit_frees_the_version_before_it(linker_copy):
    linker = Linker.load(linker_copy)
    for number in range(2):
        linker.link(TEXT, spans=[(13, 18)])
        linker.link(TEXT, types="city")
        linker.explain(TEXT)
        linker.portrait("texas")
        linker.search("Pariss")
        list(linker.link_many([TEXT], threads=2))
        parts = [weakref.ref(part) for part in linker.store.snapshot.parts.values()]
        linker.add([{"id": f"new{number}", "name": "Zanzibar"}])
        assert [part() for part in parts if part()] == []
