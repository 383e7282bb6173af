"""Run a trained transformer on the CPU through ONNX Runtime, without torch."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from ducklink._core.arrays import Array
from ducklink.encoders.transformer_passages import Passage
from ducklink.errors import require_extra
from ducklink.storage.parts import Part


class TransformerEncoder:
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
