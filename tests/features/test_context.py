import pytest

from ducklink import Document, Mention
from ducklink.batch.tokenised import TokenisedBatch
from ducklink.candidates.queries import make_queries
from ducklink.methods.hybrid.method import load
from tests.tiny_kb import ENTITIES


@pytest.mark.parametrize("name", sorted({name for _, name, *_ in ENTITIES})[:6])
def test_a_name_alone_has_no_context(linker, name):
    tokenised = TokenisedBatch([name], linker.store)
    spans, _ = tokenised.given_spans([Document(name, [Mention(0, len(name))])])
    features = load(linker.store).candidates(tokenised, spans, make_queries(tokenised, spans)).batch.features
    assert features["name_cosine"].any()
    assert not features["section_cosine"].any()
