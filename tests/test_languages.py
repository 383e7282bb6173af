import polars as pl
import pytest

from ducklink import Linker
from ducklink.errors import InputError
from tests.mentions.marking import found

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


@pytest.mark.parametrize(
    ("language", "names", "marked"),
    [
        ("ru", "Нижний Новгород;Казань", "Мы ехали из [Нижнего Новгорода] и ночевали под [Казанью]."),
        (
            "de",
            "Essen;Bad Homburg;Hof",
            "Die Kinder spielten hinter dem Haus, bevor wir nach [Bad Homburg] fuhren.",
        ),
        (
            "de",
            "Köln;Lübeck;Bad Homburg",
            "Er wohnt in [Köln]. Der Zug fährt nach [Lübeck]. Kinder zahlen nichts.",
        ),
        (
            "tr",
            "Ankara;İzmir;Konya;Trabzon",
            "Geçen hafta [İzmir] çok sıcaktı, ama [Trabzon]'da yağmur yağdı.",
        ),
        ("es", "cáncer de pulmón;úlcera gástrica", "Tenía dos [úlceras gástricas] y [cancer de pulmon]."),
    ],
)
def test_names_are_found_in_the_forms_of_their_language(language, names, marked, tmp_path):
    entities = [{"id": name, "name": name} for name in names.split(";")]
    assert found(Linker.build(entities, out=tmp_path / "linker", language=language), marked) == marked


def test_an_unknown_language_code_is_refused_with_the_known_ones(tmp_path):
    with pytest.raises(InputError, match=r"'english' is not a language code.* de, .* ru, "):
        Linker.build([{"id": "a", "name": "Oslo"}], out=tmp_path / "linker", language="english")
    assert not (tmp_path / "linker").exists()


def test_a_language_without_word_forms_links_by_spelling_and_the_report_says_so(tmp_path):
    linker = Linker.build([{"id": "a", "name": "Ìbàdàn"}], out=tmp_path / "linker", language="yo")
    assert found(linker, "Mo lọ sí [Ibadan] lánàá.") == "Mo lọ sí [Ibadan] lánàá."
    assert "no word forms are known" in str(linker.report).lower()
