import pytest

from ducklink import Document, Mention
from ducklink.candidates.queries import make_queries
from ducklink.methods.hybrid.method import load
from ducklink.reading import Reading
from tests.tiny_kb import ENTITIES


@pytest.mark.parametrize("name", sorted({name for _, name, *_ in ENTITIES})[:6])
def test_a_name_alone_has_no_context(linker, name):
    reading = Reading([name], linker.store)
    spans, _ = reading.given_spans([Document(name, [Mention(0, len(name))])])
    evidence = load(linker.store).contest(reading, spans, make_queries(reading, spans)).evidence
    assert evidence["name_meaning"].any()
    assert not evidence["section_meaning"].any()
