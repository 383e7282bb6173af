"""Wikidata's codes for languages, and Wikipedia's, which are not always the same."""

# The Wikipedias whose address is not the code under which Wikidata keeps their language's labels.
_CODES = {
    "als": "gsw",
    "bat-smg": "sgs",
    "be-x-old": "be-tarask",
    "bh": "bho",
    "fiu-vro": "vro",
    "no": "nb",
    "roa-rup": "rup",
    "zh-classical": "lzh",
    "zh-min-nan": "nan",
    "zh-yue": "yue",
}
_WIKIPEDIAS = {code: address for address, code in _CODES.items()}
_OWN_WIKIPEDIA = (*_CODES, "cbk-zam", "map-bms", "nds-nl", "roa-tara")
_FALLBACKS = {
    "simple": ["en"],
    "pt": ["pt-br"],
    "zh": ["zh-hans", "zh-hant"],
    **{f"zh-{region}": ["zh-hans"] for region in ("cn", "sg", "my")},
    **{f"zh-{region}": ["zh-hant"] for region in ("tw", "hk", "mo")},
}


def wikipedia_of(language: str) -> str:
    """The subdomain of a language's Wikipedia: `pt` for `pt-br`, and `no` for `nb`."""
    if language in _OWN_WIKIPEDIA:
        return language
    parent = language.split("-")[0]
    return _WIKIPEDIAS.get(language) or _WIKIPEDIAS.get(parent, parent)


def label_codes(language: str) -> list[str]:
    """The codes whose labels serve a language, the best first. `mul` is for all languages."""
    code = _CODES.get(language, language)
    return list(dict.fromkeys((code, language, *_FALLBACKS.get(code, ()), code.split("-")[0], "mul")))
