import shutil
from pathlib import Path

import pytest
from hypothesis import settings

from ducklink import Linker
from tests.tiny_kb import write_tiny_kb

# No deadline: the first call of a kernel compiles it.
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def kb_folder(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return write_tiny_kb(tmp_path_factory.mktemp("kb"))


@pytest.fixture(scope="session")
def linker(kb_folder: Path, tmp_path_factory: pytest.TempPathFactory) -> Linker:
    """Shared by all tests: never change it."""
    return Linker.build(kb_folder, out=tmp_path_factory.mktemp("built") / "linker", threads=1)


@pytest.fixture
def linker_copy(linker: Linker, tmp_path: Path) -> Path:
    """A folder of one test's own, to edit or damage."""
    return shutil.copytree(linker.path, tmp_path / "linker")
