import shutil
import subprocess
import sys

import pytest
import spacy
from spacy.tokens import DocBin, Span

from ducklink import InputError

TEXT = "🦆 From Paris we drove to Dallas, Texas, with Zxqvw."


def pipeline(folder, *patterns, **config):
    nlp = spacy.blank("en")
    if patterns:
        nlp.add_pipe("entity_ruler").add_patterns([{"label": "GPE", "pattern": p, "id": p} for p in patterns])
    nlp.add_pipe("ducklink", config={"linker": str(folder), **config})
    return nlp


def described(spans):
    return [
        (s.start_char, s.end_char, s.kb_id_, s._.ducklink_score, [*s._.ducklink_alternatives]) for s in spans
    ]


def test_it_finds_its_own_spans_with_the_librarys_answers(linker):
    doc = pipeline(linker.path)(TEXT)
    links = linker.link(TEXT, top_k=5)
    assert [one[:4] for one in described(doc.ents)] == [(x.start, x.end, x.entity, x.score) for x in links]
    assert [other["entity"] for other in doc.ents[0]._.ducklink_alternatives[:2]] == ["paris-tx", "paris-fr"]
    assert described(doc.spans["ducklink"]) == described(doc.ents)


def test_it_links_exactly_the_entities_of_an_earlier_component(linker):
    nlp = pipeline(linker.path, "Dallas", "Zxqvw")
    ents = [(ent.label_, ent.id_, ent.kb_id_) for ent in nlp(TEXT).ents]
    assert ents == [("GPE", "Dallas", "dallas"), ("GPE", "Zxqvw", "NIL")]
    assert nlp("Only Texas here.").ents == ()


def test_finding_keeps_the_entities_that_it_does_not_overlap(linker):
    doc = pipeline(linker.path, "Zxqvw", "to Dallas", mentions="find")(TEXT)
    assert [ent.text for ent in doc.ents] == ["Paris", "Dallas", "Texas", "Zxqvw"]


def test_other_extensions_of_an_entity_are_kept(linker):
    Span.set_extension("negated", default=False, force=True)
    nlp = pipeline(linker.path, "Dallas")
    doc = nlp(TEXT, disable=["ducklink"])
    doc.ents[0]._.negated = True
    assert nlp.get_pipe("ducklink")(doc).ents[0]._.negated
    Span.remove_extension("negated")


@pytest.mark.filterwarnings("ignore:.*fork")
def test_two_processes_and_docbin_keep_everything(linker):
    nlp, texts = pipeline(linker.path), [TEXT, "", "Paris lies on the Seine."] * 3
    expected = [described(nlp(text).ents) for text in texts]
    docs = list(nlp.pipe(texts, n_process=2, batch_size=2))
    assert [described(doc.ents) for doc in docs] == expected
    stored = DocBin().from_bytes(DocBin(docs=docs, store_user_data=True).to_bytes())
    assert [described(doc.ents) for doc in stored.get_docs(nlp.vocab)] == expected


def test_a_saved_pipeline_carries_its_linker_and_loads_without_an_import(linker_copy, tmp_path):
    pipeline(linker_copy).to_disk(tmp_path / "first")
    shutil.rmtree(linker_copy)
    spacy.load(tmp_path / "first").to_disk(tmp_path / "second")
    shutil.rmtree(tmp_path / "first")
    script = "import spacy, sys; print(spacy.load(sys.argv[1])('From Dallas, Texas.').ents[0].kb_id_)"
    assert (
        subprocess.check_output([sys.executable, "-c", script, tmp_path / "second"], text=True) == "dallas\n"
    )


def test_a_missing_linker_is_named():
    nlp = spacy.blank("en")
    nlp.add_pipe("ducklink")
    with pytest.raises(InputError, match="No linker is given"):
        nlp(TEXT)


def test_the_threshold_and_unknown_names(linker):
    text = "We met Zora Quimby in Dallas."
    assert [ent.kb_id_ for ent in pipeline(linker.path, unknown=True)(text).ents] == ["NIL", "dallas"]
    assert pipeline(linker.path, min_score=1.0)(text).ents == ()
    with pytest.raises(InputError, match="probability from 0 to 1"):
        pipeline(linker.path, min_score=35.0)
