"""A Hugging Face encoder with random weights and a vocabulary of the tiny knowledge base's words."""

import string
from pathlib import Path

from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

from tests.tiny_kb import ENTITIES

SPECIAL = ["[CLS]", "[PAD]", "[SEP]", "[UNK]"]


def tiny_tokenizer() -> Tokenizer:
    words = {word for entity in ENTITIES for word in f"{entity[1]} {entity[2]}".lower().split()}
    letters = string.ascii_lowercase + string.digits + ".,[]"
    pieces = [*SPECIAL, *sorted(words | set(letters)), *(f"##{letter}" for letter in letters)]
    tokenizer = Tokenizer(models.WordPiece({piece: i for i, piece in enumerate(pieces)}, unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.add_special_tokens(SPECIAL)
    return tokenizer


def write_tiny_transformer(folder: Path) -> Path:
    import torch
    from transformers import PreTrainedTokenizerFast, RobertaConfig, RobertaModel

    tokenizer = tiny_tokenizer()
    roles = dict(zip(["cls_token", "pad_token", "sep_token", "unk_token"], SPECIAL, strict=True))
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, **roles).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = RobertaConfig(
        vocab_size=tokenizer.get_vocab_size(), max_position_embeddings=514, initializer_range=0.2, **sizes
    )
    RobertaModel(config).save_pretrained(folder)
    return folder
