"""The transformer bi-encoder, run on the CPU through ONNX Runtime."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from ducklink._core.arrays import Array
from ducklink._core.hashing import hash_strings
from ducklink.batch.tokenised import Spans, TokenisedBatch
from ducklink.candidates.queries import Query
from ducklink.encoders.transformer_passages import Passage, Passages
from ducklink.errors import require_extra
from ducklink.kb.store import Store
from ducklink.storage.parts import Part


class TransformerBiEncoder:
    """A `BiEncoder` with one transformer for both sides, or one for each."""

    def __init__(self, part: Part) -> None:
        self.passages = Passages.load(part)
        self._mention = _OnnxModel(part, "mention.onnx")
        self._entity = _OnnxModel(part, "entity.onnx") if "entity.onnx" in part else self._mention
        self._lengths = part.json("lengths.json")

    @staticmethod
    def has_shape(shape: Mapping[str, Any]) -> bool:
        return "pooling" in shape

    def mentions(self, tokenised: TokenisedBatch, spans: Spans, queries: Sequence[Query] | None) -> Array:
        places = self.passages.place(*section_texts(tokenised, spans))
        return self._mention.encode([self.passages.mention(at, self._lengths["mention"]) for at in places])

    def entities(self, store: Store, rows: Array) -> Array:
        return self._entity.encode(self.passages.titled(entity_texts(store, rows), self._lengths["entity"]))

    def fingerprints(self, store: Store, rows: Array) -> Array:
        return hash_strings(["\n".join(text) for text in entity_texts(store, rows)])


class _OnnxModel:
    def __init__(self, part: Part, file: str) -> None:
        self._part, self._file = part, file

    @cached_property
    def _session(self) -> Any:
        require_extra("transformer", "onnxruntime")
        import onnxruntime

        options = onnxruntime.SessionOptions()
        # Callers bring their own threads.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        return onnxruntime.InferenceSession(self._part.bytes(self._file), options, ["CPUExecutionProvider"])

    def encode(self, passages: Sequence[Passage]) -> Array:
        """One vector a passage. Neighbours with the same tokens share a pass.

        Each pass is a call of its own: in a batch, the scale of the quantised activations would be shared.
        """
        vectors, tokens, states = [], None, np.empty(0)
        for passage in passages:
            if passage.tokens != tokens:
                tokens = passage.tokens
                states = self._session.run(None, {"tokens": np.array([tokens], np.int64)})[0][0]
            vectors.append(states[passage.start : passage.end].mean(axis=0))
        return np.stack(vectors)


def entity_texts(store: Store, rows: Array) -> list[tuple[str, str]]:
    """Each entity's name and description."""
    texts = zip(store.values("name", rows), store.values("description", rows), strict=True)
    return [(name or "", description or "") for name, description in texts]


def section_texts(tokenised: TokenisedBatch, spans: Spans) -> tuple[list[str], Array, Array, Array]:
    """The text of each section that has spans; then for each span, its index among those, start and end."""
    words = tokenised.words
    sections, firsts, owners = np.unique(spans.sections, return_index=True, return_inverse=True)
    texts, origins = [], []
    for section, text in zip(sections.tolist(), spans.texts[firsts].tolist(), strict=True):
        first, last = tokenised.sections[section : section + 2]
        start = words.starts[first] - words.text_starts[text] if first > words.offsets[text] else 0
        end = words.starts[last] - words.text_starts[text] if last < words.offsets[text + 1] else None
        texts.append(tokenised.texts[text][start:end])
        origins.append(start)
    shifts = np.array(origins, np.int64)[owners]
    return texts, owners, spans.starts - shifts, spans.ends - shifts
