import json

import numpy as np
import pytest

from ducklink._core.mlp import MLP
from ducklink.errors import LinkerFolderError
from ducklink.features.models import load_mlp, save_mlp
from ducklink.features.registry import CANDIDATE_FEATURES, FAMILIES, in_families
from ducklink.storage.parts import Part

MODEL = MLP.linear([{"exact": 1.0, "count": 2.0}], width=2)


@pytest.mark.parametrize("inputs", [{"exact": 1, "telepathy": 1}, {"exact": 1, "count": 99}])
def test_a_model_that_names_an_unknown_feature_or_version_is_refused(inputs, tmp_path):
    save_mlp(tmp_path, "model", MODEL)
    assert load_mlp(Part(tmp_path), "model").inputs == MODEL.inputs
    (tmp_path / "model.json").write_text(json.dumps(inputs))
    with pytest.raises(LinkerFolderError, match=f"feature '{[*inputs][-1]}'.*Upgrade ducklink"):
        load_mlp(Part(tmp_path), "model")


def test_a_feature_that_was_not_computed_is_not_taken_for_zero():
    with pytest.raises(KeyError, match="count"):
        MODEL({"exact": np.ones(3)})


def test_leaving_out_every_family_keeps_the_rankers_own_scores():
    kept = CANDIDATE_FEATURES.keys() - in_families(CANDIDATE_FEATURES, FAMILIES)
    assert {"local_score", "probability", "entropy"} <= kept
    assert "exact" not in kept
