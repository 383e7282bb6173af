import pytest

from ducklink import Document, Mention
from ducklink.features.registry import CANDIDATE_FEATURES, SPAN_FEATURES
from ducklink.inspection.findings import Cause


def explained(linker, text, words, **options):
    start = text.index(words)
    [explanation] = linker.explain(text, focus=(start, start + len(words)), **options)
    return explanation


@pytest.mark.parametrize(
    ("text", "words", "options", "cause", "said"),
    [
        ("We met Zora Quimby in Dallas.", "Zora Quimby", {}, Cause.NO_NAME, "No name of the KB"),
        ("We slowly walked home.", "slowly walked", {}, Cause.NO_NAME, "No name of the KB"),
        ("We flew to Lyon.", "Lyon", {"types": "disease"}, Cause.NO_NAME, "of the type disease"),
        ("See https://example.org/Dallas now.", "Dallas", {}, Cause.NOT_PROSE, "URL"),
        ("The xyzDallasqw left.", "Dallas", {}, Cause.NOT_PROSE, "whole words"),
        ("Stop!", "!", {}, Cause.NOT_PROSE, "whole words"),
        ("He is one of us.", "of", {}, Cause.DOUBTFUL_SPAN, "everyday words"),
        ("Then the police came.", "police", {}, Cause.DOUBTFUL_SPAN, "chance of 0.0"),
        ("We love New York City a lot.", "New York", {}, Cause.OVERLAP, "“New York City”"),
        ("We flew to Dallas.", "Dallas", {"min_score": 1}, Cause.LOW_SCORE, "below the threshold of 1"),
    ],
)
def test_words_without_a_link_get_the_cause(linker, text, words, options, cause, said):
    verdict = explained(linker, text, words, **options).why_not_linked
    assert verdict.cause == cause
    assert said in verdict.text


def test_a_link_and_a_given_span_need_no_excuse(linker):
    explanation = explained(linker, "We flew to Dallas.", "Dallas")
    assert (explanation.why_not_linked, explanation.why_nil) == (None, None)
    [given] = linker.explain(Document("Then the police came.", []), focus=(9, 15))
    assert given.why_not_linked is None


def test_the_score_that_fell_short_is_the_links_own(linker):
    text = "From Paris we drove to Dallas, Texas."
    score = linker.link(text)[0].score
    assert f"scores {score:.2f}," in explained(linker, text, "Paris", min_score=1).why_not_linked.text


def test_a_doubtful_span_lists_the_features_against_it_heaviest_first(linker):
    verdict = explained(linker, "Then the police came.", "police").why_not_linked
    weights = [objection.weight for objection in verdict.against]
    assert (weights, verdict.chance < 0.1) == (sorted(weights), True)
    assert weights[-1] < 0
    assert all(SPAN_FEATURES[objection.feature].means in objection.text for objection in verdict.against)


def test_nil_says_why_it_won(linker):
    def why(text, mention, **options):
        [explanation] = linker.explain(Document(text, [mention]), **options)
        assert explanation.link.entity is None
        return explanation.why_nil

    verdict = why("John Curie", Mention(0, 10))
    assert (verdict.cause, "Curie, only 0." in verdict.text) == (Cause.NOT_IN_KB, True)
    assert CANDIDATE_FEATURES[verdict.against[0].feature].family == "name"
    assert why("Dallas", Mention(0, 6), min_score=1).cause == Cause.LOW_SCORE
    assert "given candidates" in why("Dallas", Mention(0, 6, candidates={"nonesuch": 1})).text
    assert why("?!", Mention(0, 2)).cause == Cause.NO_NAME


def test_an_unknown_name_is_explained_as_nil(linker):
    explanation = explained(linker, "We met Zora Quimby in Dallas.", "Zora Quimby", unknown=True)
    assert (explanation.why_not_linked, explanation.why_nil.cause) == (None, Cause.NOT_IN_KB)
