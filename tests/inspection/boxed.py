"""A linker with relation boxes, for the tests that show them."""

from functools import cache

import pytest

from tests.methods.duck.labelled import QUICK, labelled


@cache
def with_boxes(linker):
    """Trained once, and shared: never change it."""
    pytest.importorskip("torch")
    return linker.train(
        labelled(), out=linker.path.with_name("boxed"), method="duck", config=QUICK, threads=1
    )
