import polars as pl
import pytest

from ducklink import Linker

KBS = {
    "German": (
        [
            ("main", "Frankfurt", "Großstadt am Main in Hessen, Sitz vieler Banken"),
            ("oder", "Frankfurt", "Stadt an der Oder in Brandenburg, an der Grenze zu Polen"),
            ("koeln", "Köln", "Stadt am Rhein"),
        ],
        "Von Köln fuhren wir nach Frankfurt, nahe der Grenze zu Polen.",
        [("Köln", "koeln"), ("Frankfurt", "oder")],
    ),
    "Russian": (
        [
            ("planet", "Меркурий", "ближайшая к Солнцу планета"),
            ("god", "Меркурий", "древнеримский бог торговли"),
            ("venus", "Венера", "вторая планета"),
        ],
        "Сегодня видна Венера, а планета Меркурий не видна.",
        [("Венера", "venus"), ("Меркурий", "planet")],
    ),
    "Chinese": (
        [
            ("city", "北京", "中国的首都"),
            ("university", "北京大学", "一所大学"),
            ("port", "上海", "港口城市"),
        ],
        "他从上海来到北京大学读书。",
        [("上海", "port"), ("北京大学", "university")],
    ),
    "Japanese": (
        [
            ("tokyo", "東京", "日本の首都"),
            ("paris", "パリ", "フランスの首都"),
            ("bali", "バリ", "インドネシアの島"),
        ],
        "来週、東京からパリへ行きます。",
        [("東京", "tokyo"), ("パリ", "paris")],
    ),
}


@pytest.mark.parametrize("language", KBS)
def test_raw_text_is_linked(language, tmp_path):
    rows, text, expected = KBS[language]
    entities = pl.DataFrame(rows, schema=["id", "name", "description"], orient="row")
    links = Linker.build(entities, out=tmp_path / "linker").link(text)
    assert [(link.text, link.entity) for link in links] == expected
