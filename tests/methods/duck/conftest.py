import importlib.util

import pytest

from tests.methods.duck.labelled import QUICK, labelled

collect_ignore_glob = [] if importlib.util.find_spec("torch") else ["test_*.py"]


@pytest.fixture(scope="session")
def duck(linker, tmp_path_factory):
    """Shared: never change it."""
    out = tmp_path_factory.mktemp("duck") / "linker"
    return linker.train(labelled(), 3 * labelled(), out=out, method="duck", config=QUICK, threads=1)
