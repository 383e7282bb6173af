"""Through every interface, a batch that fails never gives a document another's links."""

import asyncio

import pyarrow as pa
import pytest
import spacy

from ducklink import Document
from ducklink.integrations.ray_batches import LinkBatch
from ducklink.pipeline import LinkOptions, Pipeline
from ducklink.server.batcher import Batcher
from ducklink.server.metrics import Metrics

CITIES = ["Dallas", "Austin", "Lyon"] * 4
FAILING = 5
TEXTS = [f"We flew to {city}, {'fail' if place == FAILING else 'once'}." for place, city in enumerate(CITIES)]
ENTITIES = [[city.lower()] for city in CITIES]


@pytest.fixture(autouse=True, params=[MemoryError, StopIteration])
def _one_batch_fails(request, linker, monkeypatch):
    link = Pipeline.link

    def failing(self, documents, options):
        if any("fail" in document.text for document in documents):
            raise request.param
        return link(self, documents, options)

    monkeypatch.setattr(Pipeline, "link", failing)
    monkeypatch.setattr("ducklink.batch.splitting.BATCH_CHARACTERS", 1)


def until_error(results):
    seen = []
    with pytest.raises((MemoryError, RuntimeError)):
        seen.extend(results)
    return seen + list(results)


@pytest.mark.parametrize("threads", [1, 3])
def test_link_many(linker, threads):
    results = until_error(linker.link_many(TEXTS, threads=threads))
    assert [[link.entity for link in links] for links in results] == ENTITIES[:FAILING]


def test_spacy(linker):
    nlp = spacy.blank("en")
    nlp.add_pipe("ducklink", config={"linker": str(linker.path)})
    docs = until_error(nlp.pipe(TEXTS, batch_size=4))
    assert [[ent.kb_id_ for ent in doc.ents] for doc in docs] == ENTITIES[:FAILING]


def test_ray(linker):
    with pytest.raises((MemoryError, RuntimeError)):
        LinkBatch(linker.path)(pa.table({"text": TEXTS}))


def test_the_servers_batcher(linker):
    async def together():
        batcher = Batcher(1, Metrics())
        calls = [batcher.link(linker, [Document(text)], LinkOptions()) for text in TEXTS]
        return await asyncio.gather(*calls, return_exceptions=True)

    answers = asyncio.run(together())
    assert isinstance(answers.pop(FAILING), MemoryError | RuntimeError)
    assert [[link.entity for link in links] for [links] in answers] == ENTITIES[:FAILING] + ENTITIES[
        FAILING + 1 :
    ]
