from ducklink.training.distant_supervision import distant_labels


def marks(documents):
    return {(d.text, d.text[m.start : m.end], *m.gold) for d in documents for m in d.mentions}


def test_descriptions_relations_and_aliases_all_give_labels(linker):
    documents = distant_labels(linker.store, 0, 1000)
    assert ("city in Lamar County, Texas", "Texas", "texas") in marks(documents)
    assert ("Marie Curie: spouse Pierre Curie.", "Pierre Curie", "pierre-curie") in marks(documents)
    assert ("quicksilver", "quicksilver", "mercury-element") in marks(documents)
    assert all(document.partial for document in documents)


def test_a_name_in_a_description_is_a_label_only_if_an_edge_confirms_it(linker):
    texts = {document.text for document in distant_labels(linker.store, 0, 1000)}
    assert "health agency of the United Nations" not in texts
    assert "largest city of the United States" in texts


def test_the_limit_holds_and_the_seed_decides(linker):
    first, again, other = (distant_labels(linker.store, seed, 20) for seed in (1, 1, 2))
    assert sum(len(document.mentions) for document in first) == 20
    assert first == again != other
