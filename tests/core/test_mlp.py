import numpy as np
import pytest

from ducklink._core.mlp import MLP, Weights


@pytest.mark.parametrize("seed", range(3))
def test_a_sum_of_networks_gives_the_sum_of_their_outputs(seed):
    rng = np.random.default_rng(seed)

    def network(inputs, units):
        shapes = [(len(inputs), 2), (len(inputs), units), units, (units, 2), 2]
        return MLP(tuple(inputs), Weights(*(rng.normal(size=shape).astype(np.float32) for shape in shapes)))

    one, other = network("abc", 4), network("dca", 3)
    features = {name: rng.normal(size=70) for name in "abcd"}
    np.testing.assert_allclose(one.plus(other)(features), one(features) + other(features), atol=1e-4)
