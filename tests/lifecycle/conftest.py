import shutil
import tarfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save_file

from ducklink import Linker
from tests.saved_linkers import TRAIN
from tests.tiny_transformer import tiny_tokenizer


@pytest.fixture(scope="session")
def format_1(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """The linkers of scripts/saved_linkers.py, and their `kb`. Shared: never change them."""
    folder = tmp_path_factory.mktemp("format-1")
    with tarfile.open(Path(__file__).parents[1] / "fixtures" / "format-1.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.fixture
def saved(format_1: Path, tmp_path: Path) -> Callable[[str], Linker]:
    """Loads a test's own copy of a saved linker."""
    return lambda name: Linker.load(shutil.copytree(format_1 / name, tmp_path / name))


@pytest.fixture(scope="session")
def encoder(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """With this in place of the default, a linker is quick to build and to load."""
    folder, tokenizer = tmp_path_factory.mktemp("encoder"), tiny_tokenizer()
    vectors = np.random.default_rng(1).normal(size=(tokenizer.get_vocab_size(), 32)).astype(np.float32)
    save_file({"embeddings": vectors}, folder / "model.safetensors")
    tokenizer.save(str(folder / "tokenizer.json"))
    return folder


@pytest.fixture(scope="session")
def _linkers(kb_folder: Path, encoder: Path, tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("small")
    built = Linker.build(kb_folder, out=folder / "untrained", encoder=encoder, threads=1)
    built.train(
        TRAIN, out=folder / "trained", config={"folds": 2, "steps": 50, "refit_mentions": 1}, threads=1
    )
    return folder


@pytest.fixture
def untrained(_linkers: Path, tmp_path: Path) -> Linker:
    return Linker.load(shutil.copytree(_linkers / "untrained", tmp_path / "untrained"))


@pytest.fixture
def trained(_linkers: Path, tmp_path: Path) -> Linker:
    return Linker.load(shutil.copytree(_linkers / "trained", tmp_path / "trained"))
