"""An entity whose every field looks like markup."""

MARKUP = '<b id="stray">bold</b> & "quoted" \'\'\''
AWKWARD = {
    "id": 'a/b <i>&"?#',
    "name": "Zorblatt Quux",
    "description": MARKUP,
    "aliases": [MARKUP],
    "types": ["<u>kind</u>"],
    "uri": "javascript:void(0)",
}
TEXT = f"{MARKUP} We met Zorblatt Quux there.\x0b"
