from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from ducklink.errors import InputError

torch = pytest.importorskip("torch")
from ducklink.training import loop  # noqa: E402

SCHEDULE = loop.Schedule(steps=12, rate=0.05, warmup=3, decay=True, validate_every=4)
INPUTS = torch.randn(40, 3, generator=torch.Generator().manual_seed(0))


class Regression(torch.nn.Module):
    def __init__(self, dropout):
        super().__init__()
        self.layers = torch.nn.Sequential(torch.nn.Dropout(dropout), torch.nn.Linear(3, 1))

    def forward(self, inputs):
        return (self.layers(inputs)[:, 0] - inputs.sum(dim=1)).square().mean()


def run(folder: Path, schedule=SCHEDULE, **options):
    job = SimpleNamespace(seed=1, threads=1, checkpoints=folder)
    with loop.session(job):
        return fit(job, schedule, **options)


def fit(job, schedule, *, size=8, dropout=0.2, scores=None, killed_at=None, seen=None):
    model, order = Regression(dropout), loop.shuffled(len(INPUTS), size, 0)

    def batches(number):
        if number == killed_at:
            raise KeyboardInterrupt
        if seen is not None:
            seen.append(number)
        return INPUTS[order(number)]

    def validate():
        return -float(model(INPUTS)) if scores is None else next(scores)

    state = loop.fit(job, "test", model, batches, schedule, validate=validate)
    return state, torch.nn.utils.parameters_to_vector(model.parameters()).detach()


def test_a_killed_run_goes_on_to_the_same_weights(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    whole = run(tmp_path / "whole")
    with pytest.raises(KeyboardInterrupt):
        run(tmp_path / "killed", killed_at=7)
    seen = []
    resumed = run(tmp_path / "killed", seen=seen)
    assert seen == list(range(7, 12))
    assert resumed[0] == whole[0]
    assert torch.equal(resumed[1], whole[1])
    assert torch.equal(run(tmp_path / "killed", killed_at=0)[1], whole[1])


def test_accumulated_batches_equal_one_large_batch(tmp_path):
    large = run(tmp_path / "large", dropout=0)[1]
    small = run(tmp_path / "small", replace(SCHEDULE, accumulation=4), size=2, dropout=0)[1]
    torch.testing.assert_close(small, large)


def test_patience_stops_the_run_and_the_best_weights_are_kept(tmp_path):
    steady = replace(SCHEDULE, decay=False, steps=100, patience=2)
    state, weights = run(tmp_path / "long", steady, scores=iter([0.0, 5.0, 4.0, 3.0]))
    assert (state.step, state.best_step, state.best_score) == (12, 4, 5)
    assert torch.equal(weights, run(tmp_path / "short", replace(steady, steps=4))[1])


def test_a_tie_goes_to_the_later_weights(tmp_path):
    assert run(tmp_path, scores=iter([1.0, 1.0, 1.0, 0.0]))[0].best_step == 8


def test_the_rate_warms_up_and_decays():
    factors = [loop.Schedule(steps=6, rate=1, warmup=2, decay=True).factor(step) for step in range(6)]
    assert factors == [0.5, 1, 1, 0.75, 0.5, 0.25]


def test_every_epoch_holds_every_example_once():
    order = loop.shuffled(10, 4, seed=0)
    epochs = np.concatenate([order(number) for number in range(5)]).reshape(2, 10)
    assert (np.sort(epochs) == np.arange(10)).all()
    assert (epochs[0] != epochs[1]).any()


def test_divergence_is_an_error(tmp_path):
    with pytest.raises(InputError, match="not finite"):
        run(tmp_path, replace(SCHEDULE, rate=1e30))
