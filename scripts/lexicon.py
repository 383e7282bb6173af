"""Write the English lexicon, which also serves a language that has no word frequencies of its own.

Frequencies by case come from two cased vocabularies, which list their tokens by falling frequency.
"""

import numpy as np
from breame.data.spelling_constants import BRITISH_ENGLISH_SPELLINGS
from huggingface_hub import hf_hub_download
from nicknames import NickNamer
from tokenizers import Tokenizer

from ducklink.storage.parts import save_arrays, save_json
from ducklink.text import languages
from ducklink.text import words as w
from ducklink.text.lexicon import NICKNAMES_FILE, RANK_STEPS, UNKNOWN, short_keys
from ducklink.text.word_forms import FORMS_FILE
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
            column = int(w.TITLE <= words.shapes[word] <= w.MIXED)
            ranks[column] = min(ranks[column], round(RANK_STEPS * np.log(rank + 1)))
    return table


def english_forms(words: list[str]) -> dict[str, object]:
    lemmas = languages.lemmas_of("en", words)
    american = {word: BRITISH_ENGLISH_SPELLINGS.get(lemma, lemma) for word, lemma in lemmas.items()}
    return languages.word_forms("en", BRITISH_ENGLISH_SPELLINGS | american)


def given_names() -> list[tuple[str, str]]:
    """Each given name with each of its nicknames."""
    return sorted((name, short) for name, shorts in NickNamer().nickname_lookup.items() for short in shorts)


def main() -> None:
    words = languages.frequent_words("en")
    multilingual = log_ranks(multilingual_words())
    by_case = multilingual | log_ranks(english_words())
    capitalised = sorted(key for key, (lower, _) in multilingual.items() if lower == UNKNOWN)
    save_arrays(SHIPPED / "lexicon", capitalised=np.array(capitalised, np.uint32))
    listed, ranks = languages.word_ranks(words, np.zeros(len(words)))
    overall = dict(zip(listed.tolist(), ranks[:, 2].tolist(), strict=True))
    keys, unlisted = sorted(by_case.keys() | overall.keys()), [UNKNOWN, UNKNOWN]
    ranks = [[*by_case.get(key, unlisted), overall.get(key, min(by_case.get(key, unlisted)))] for key in keys]
    save_arrays(SHIPPED / "lexicon", keys=np.array(keys, np.uint32), ranks=np.array(ranks, np.uint8))
    save_json(SHIPPED / "lexicon" / FORMS_FILE, english_forms(words))
    save_json(SHIPPED / "lexicon" / NICKNAMES_FILE, [" ".join(pair) for pair in given_names()])


if __name__ == "__main__":
    main()
