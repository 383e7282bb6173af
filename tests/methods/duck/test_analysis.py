import pytest

from ducklink.errors import InputError
from ducklink.methods.duck.analysis import BoxSpace, similar_relation_sets
from tests.methods.duck.labelled import QUICK, labelled


@pytest.fixture(scope="module")
def space(linker, tmp_path_factory):
    config = QUICK | {"first": {"steps": 120}}
    out = tmp_path_factory.mktemp("boxes") / "linker"
    return BoxSpace.load(
        linker.train(labelled(), labelled(), out=out, method="duck", config=config, threads=1).store
    )


def test_the_nearest_box_is_a_stated_relation(space):
    for id, relation in (("dallas", "located_in"), ("lyon", "country"), ("venus", "orbits")):
        [box] = space.boxes_near_entity(id, 1)
        assert (box.relation, box.stated) == (relation, True)


def test_missing_relations_are_the_nearest_boxes_that_are_not_stated(space):
    near = [box.relation for box in space.boxes_near_entity("texas", 99)]
    missing = [box.relation for box in space.missing_relations("texas")]
    assert missing == [relation for relation in near if relation not in ("country", "capital")]


def test_a_mention_lies_near_the_boxes_of_its_entity(space):
    assert space.boxes_near_mention("The probe flew past Mercury.", 20, 27, 1)[0].relation == "orbits"


def test_entities_near_a_box_by_id_or_by_name(space):
    near = space.entities_near_box("located_in", 3)
    assert {(entity.entity, entity.stated) for entity in near} == {
        (id, True) for id in ("paris-tx", "dallas", "austin")
    }
    assert space.entities_near_box("Located In", 3) == near
    with pytest.raises(InputError, match="No box is called 'flag'"):
        space.entities_near_box("flag")


def test_similar_relation_sets_need_no_training(linker):
    similar = similar_relation_sets(linker.store, "france", 5)
    assert [(entity.entity, entity.shared, entity.differing) for entity in similar] == [("texas", 1, 1)]
    assert similar_relation_sets(linker.store, "cadmium") == []
    with pytest.raises(InputError, match="has no boxes"):
        BoxSpace.load(linker.store)
