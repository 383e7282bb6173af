import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from ducklink.text.phrase_set import PhraseSet

PHRASES = st.lists(st.lists(st.sampled_from(["red", "Fox", "den", "7"]), max_size=5), min_size=1, max_size=5)


@given(names=PHRASES, texts=PHRASES)
def test_a_scan_finds_what_comparing_every_run_finds(linker, names, texts):
    index = PhraseSet.of(linker.store.read([" ".join(name) for name in names])[1])
    phrases = linker.store.read([" ".join(text).upper() for text in texts])[1]
    expected, origin = [], 0
    for text in texts:
        for first in range(len(text)):
            for last in range(first + 1, len(text) + 1):
                if same := [place for place, name in enumerate(names) if name == text[first:last]]:
                    expected.append((origin + first, origin + last, same))
        origin += len(text)
    firsts, lasts = index.scan(phrases)
    offsets, members = index.look_up(phrases, firsts, lasts)
    found = [own.tolist() for own in np.split(members, offsets[1:])[:-1]]
    assert list(zip(firsts.tolist(), lasts.tolist(), found, strict=True)) == expected


def test_inflection_is_ignored_and_punctuation_is_not(linker):
    index = PhraseSet.of(linker.store.read(["red fox"])[1])
    firsts, _ = index.scan(linker.store.read(["Red foxes are red. Fox cubs are red-fox young."])[1])
    assert firsts.tolist() == [0, 7]
