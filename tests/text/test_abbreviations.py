import pytest

from ducklink.text.abbreviations import find_abbreviations, spell_out


def defined(text):
    return {short: text[start:end] for short, (start, end) in find_abbreviations(text).items()}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Staff of the World Health Organization (WHO) met.", {"WHO": "World Health Organization"}),
        ("We saw adrenoleukodystrophy ( ALD ; see below)", {"ALD": "adrenoleukodystrophy"}),
        ("a case of myotonic dystrophy (DM) in mice", {"DM": "myotonic dystrophy"}),
        ("the Bank of the North (BN) and a big net (BN)", {"BN": "Bank of the North"}),
        ("It rained in Lyon (France) all day", {}),
        ("LYON (AP) It rained", {}),
        ("(AB) opens the text", {}),
    ],
)
def test_definitions(text, expected):
    assert defined(text) == expected


def test_short_forms_are_spelt_out_whole_or_as_words():
    forms = {"KS": "kidney stone", "A-T": "ataxia telangiectasia"}
    assert spell_out("A-T", forms) == "ataxia telangiectasia"
    assert spell_out("large KSs", forms) == "large kidney stone"
    assert spell_out("KS-free", forms) == "kidney stone-free"
    assert spell_out("KSA", forms) == "KSA"
