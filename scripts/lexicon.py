"""Estimate how common each word is in lower case and capitalised, from two cased vocabularies.

Both list their tokens by falling frequency, so a token's rank stands in for a count.
"""

import numpy as np
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from ducklink.storage.parts import save_arrays
from ducklink.text import words as w
from ducklink.text.lexicon import RANK_STEPS, UNKNOWN, short_keys
from ducklink.weights import SHIPPED


def english_words() -> list[str]:
    tokenizer = Tokenizer.from_file(hf_hub_download("FacebookAI/roberta-base", "tokenizer.json"))
    ranked = sorted(tokenizer.get_vocab().items(), key=lambda item: item[1])
    return [tokenizer.decode([rank]).strip() if token.startswith("Ġ") else "" for token, rank in ranked]


def multilingual_words() -> list[str]:
    file = hf_hub_download("google-bert/bert-base-multilingual-cased", "tokenizer.json")
    vocabulary = Tokenizer.from_file(file).get_vocab()
    # Single characters come first, in the order of their code points, and say nothing about frequency.
    ranked = [token for token in sorted(vocabulary, key=vocabulary.get) if len(token) > 1]
    return [token if token.isalpha() else "" for token in ranked]


def log_ranks(tokens: list[str]) -> dict[int, list[int]]:
    words = w.split_words(tokens)
    keys = short_keys(words.keys)
    table: dict[int, list[int]] = {}
    for rank in np.flatnonzero(np.diff(words.offsets) == 1):
        word = words.offsets[rank]
        if words.shapes[word] != w.NUMBER and words.ends[word] - words.starts[word] == len(tokens[rank]):
            ranks = table.setdefault(int(keys[word]), [UNKNOWN, UNKNOWN])
            column = int(w.capitalised(words.shapes[word]))
            ranks[column] = min(ranks[column], round(RANK_STEPS * np.log(rank + 1)))
    return table


def main() -> None:
    table = log_ranks(multilingual_words()) | log_ranks(english_words())
    keys = sorted(table)
    ranks = np.array([table[key] for key in keys], np.uint8)
    save_arrays(SHIPPED / "lexicon", keys=np.array(keys, np.uint32), ranks=ranks)


if __name__ == "__main__":
    main()
