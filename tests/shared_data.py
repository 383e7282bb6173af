"""Real corpora that may not be redistributed. Tests that read them are skipped where they are absent."""

import os
from pathlib import Path

import pytest

DATA = Path(os.environ.get("DUCKLINK_DATA", Path(__file__).parents[2] / "shared" / "data"))

needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="DUCKLINK_DATA names no folder of real data")
