import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ducklink._core.mlp import MLP, Weights
from ducklink.inspection.attribution import mean_slopes

NAMES = ("a", "b", "c")


@given(st.integers(0, 2**32 - 1), st.booleans())
def test_mean_slopes_are_the_integral_of_the_real_networks_gradient(seed, still):
    draw = np.random.default_rng(seed).normal
    shapes = ((3, 2), (3, 5), (5,), (5, 2), (2,))
    network = MLP(NAMES, Weights(*(draw(size=shape).astype(np.float32) for shape in shapes)))
    start, contrast = draw(size=3), np.array([1, -1])
    end = start if still else draw(size=3)

    def outputs(points):
        return network(dict(zip(NAMES, points.T, strict=True))).astype(np.float64) @ contrast

    way = np.linspace(start, end, 4000)
    numeric = [(outputs(way + step) - outputs(way - step)).mean() / 2e-3 for step in 1e-3 * np.eye(3)]
    slopes = mean_slopes(network, start, end, contrast)
    assert slopes == pytest.approx(numeric, abs=0.02)
    assert slopes @ (end - start) == pytest.approx(np.diff(outputs(way[[0, -1]]))[0], abs=1e-4)
