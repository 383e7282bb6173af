"""A Hugging Face encoder in torch: fetch it, pool its tokens, and export it for `transformer` to run."""

import logging
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from ducklink.encoders.transformer_passages import MARKERS, Passages
from ducklink.errors import InputError, require_extra

_INITIAL_GAINS = (0.25, 0.25)
"""The weights of a span's own tokens and of its whole passage before training."""


def load_pretrained(name: str, *, markers: bool) -> tuple[Any, Passages]:
    """Only safetensors are read, and no code that comes with a model is run."""
    require_extra("train", "transformers", "onnx", "onnxruntime")
    from transformers import AutoModel, AutoTokenizer

    try:
        tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        model = AutoModel.from_pretrained(
            name, use_safetensors=True, trust_remote_code=False, dtype=torch.float32
        )
    except (OSError, ValueError) as error:
        raise InputError(
            f"The transformer {name} could not be loaded ({error}). "
            "Set transformer.model to an encoder on the Hugging Face hub, or to its folder."
        ) from error
    if None in (tokenizer.cls_token_id, tokenizer.sep_token_id) or model.config.is_encoder_decoder:
        raise InputError(
            f"{name} is no encoder with [CLS] and [SEP] tokens. Choose one such as BERT or RoBERTa."
        )
    marker = model.get_input_embeddings().num_embeddings if markers else None
    if marker is not None:
        model.resize_token_embeddings(marker + MARKERS, mean_resizing=False)
    return model, Passages(
        tokenizer.backend_tokenizer, tokenizer.cls_token_id, tokenizer.sep_token_id, marker
    )


def rebuild(config: dict[str, Any]) -> Any:
    """The model that a saved configuration describes, with random weights."""
    require_extra("train", "transformers", "onnx", "onnxruntime")
    from transformers import AutoConfig, AutoModel

    return AutoModel.from_config(AutoConfig.for_model(**config), trust_remote_code=False)


class TokenEncoder(nn.Module):
    """With `head`, a token's vector is a linear map of its own state and of its passage's mean state."""

    def __init__(self, model: Any, *, head: bool) -> None:
        super().__init__()
        self.model, width = model, model.config.hidden_size
        self.padding: int = model.config.pad_token_id or 0
        # RoBERTa and its kin number their positions from after the padding token.
        skipped = getattr(getattr(model, "embeddings", None), "padding_idx", -1) + 1
        self.max_tokens: int = getattr(model.config, "max_position_embeddings", 1 << 30) - skipped
        self.heads = nn.ModuleList(nn.Linear(width, width, bias=False) for _ in range(2 * head))
        with torch.no_grad():
            for weight, gain in zip(self.heads.parameters(), _INITIAL_GAINS, strict=False):
                nn.init.eye_(weight).mul_(gain)

    def forward(self, tokens: Tensor) -> Tensor:
        """Every token's vector, for passages without padding."""
        states = self.model(input_ids=tokens)[0]
        return self._mixed(states, states.mean(1, keepdim=True))

    def pooled(self, tokens: Tensor, present: Tensor, pooling: Tensor) -> Tensor:
        """The sum of `forward`'s vectors weighted by `pooling`, for passages with padding."""
        states = self.model(input_ids=tokens, attention_mask=present)[0]
        with torch.autocast(tokens.device.type, enabled=False):
            weights = torch.stack([pooling, present / present.sum(1, keepdim=True)], dim=1)
            return self._mixed(*(weights @ states.float()).unbind(1))

    def _mixed(self, own: Tensor, mean: Tensor) -> Tensor:
        return self.heads[0](own) + self.heads[1](mean) if self.heads else own


def export_quantised(encoder: TokenEncoder, path: Path) -> None:
    """Write an ONNX model with 8-bit weights, for one passage of any length at a time."""
    from onnxruntime.quantization import quantize_dynamic

    encoder = deepcopy(encoder).cpu().eval()
    encoder.model.set_attn_implementation("eager")
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch, _quiet_exporters():
        exact = Path(scratch) / "exact.onnx"
        torch.onnx.export(
            encoder,
            (torch.full((1, 9), encoder.padding + 1),),
            exact,
            input_names=["tokens"],
            dynamic_axes={"tokens": {1: "length"}},
            dynamo=False,
        )
        # Seven bits, because CPUs without VNNI overflow when they add up products of eight.
        quantize_dynamic(exact, path, op_types_to_quantize=["MatMul"], per_channel=True, reduce_range=True)


@contextmanager
def _quiet_exporters() -> Iterator[None]:
    """torch and ONNX Runtime give advice that the user cannot act on, the second through the root logger."""

    def is_wanted(record: logging.LogRecord) -> bool:
        return "onnxruntime" not in record.pathname or record.levelno > logging.WARNING

    # `logging.warning` would give a root logger without handlers one of its own, for good.
    root, placeholder = logging.getLogger(), logging.NullHandler()
    root.addFilter(is_wanted)
    root.addHandler(placeholder)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        root.removeHandler(placeholder)
        root.removeFilter(is_wanted)
