import pytest

from ducklink.formats.corpus.options import CorpusOptions
from ducklink.formats.corpus.reading import read_documents


@pytest.fixture
def read(tmp_path):
    """Save `content` under `name` and read it back as documents."""

    def save_and_read(name, content, **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read_documents([tmp_path / name], CorpusOptions(**options)))

    return save_and_read
