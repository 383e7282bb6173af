"""Read a static model in any layout that Model2Vec loads: its own, and Sentence Transformers' two."""

from pathlib import Path

import msgspec
import numpy as np
from safetensors import SafetensorError, safe_open
from tokenizers import Tokenizer

from ducklink._core.arrays import Array
from ducklink.errors import InputError

_SUBFOLDERS = ("", "0_StaticEmbedding/")
_WEIGHTS, _TOKENIZER = "model.safetensors", "tokenizer.json"
_TABLES = ("embeddings", "embedding.weight")


def read_model(name: str | Path) -> tuple[Tokenizer, Array]:
    """The tokenizer and each token's vector, from a folder or the Hugging Face hub."""
    root = Path(name) if Path(name).is_dir() else _download(str(name))
    folder = next((root / inner for inner in _SUBFOLDERS if (root / inner / _WEIGHTS).is_file()), root)
    for file in (_WEIGHTS, _TOKENIZER):
        if not (folder / file).is_file():
            raise InputError(f"There is no {file} here. Give a Model2Vec model.", path=name)
    try:
        embeddings = _embeddings(folder / _WEIGHTS, name)
    except (SafetensorError, TypeError) as error:
        raise InputError(f"{_WEIGHTS} cannot be read ({error}). Save the model again.", path=name) from None
    tokenizer = Tokenizer.from_file(str(folder / _TOKENIZER))
    if (unknown := _unknown_token(tokenizer)) is not None:
        embeddings[unknown] = 0
    return tokenizer, embeddings


def _embeddings(path: Path, name: str | Path) -> Array:
    with safe_open(path, "numpy") as file:
        keys = file.keys()
        if (table := next((key for key in _TABLES if key in keys), None)) is None:
            raise InputError(
                f"{name} is not a dense static model. Give a Model2Vec model here; a transformer is trained "
                "with `ducklink train --method duck --preset transformer`."
            )
        embeddings = file.get_tensor(table).astype(np.float32)
        if "mapping" in keys:
            embeddings = embeddings[file.get_tensor("mapping")]
        if "weights" in keys:
            embeddings *= file.get_tensor("weights")[:, None]
    return embeddings


def _unknown_token(tokenizer: Tokenizer) -> int | None:
    if hasattr(tokenizer.model, "unk_token"):
        return tokenizer.model.unk_token and tokenizer.token_to_id(tokenizer.model.unk_token)
    # A unigram model tells it only in its saved form.
    return msgspec.json.decode(tokenizer.to_str())["model"].get("unk_id")


def _download(name: str) -> Path:
    from huggingface_hub import snapshot_download

    files = [inner + file for inner in _SUBFOLDERS for file in (_WEIGHTS, _TOKENIZER)]
    try:
        return Path(snapshot_download(name, allow_patterns=files))
    except (OSError, ValueError) as error:
        raise InputError(
            f"The encoder {name} is no folder, and could not be fetched from the Hugging Face hub: {error}"
        ) from error
