import pytest
import torch
from torch import nn

from fspc_ros.errors import FspcError, InputError
from fspc_ros.networks.layers import mlp
from fspc_ros.networks.trainable import trainable
from fspc_ros.training.loop import train


def fit(steps=60, width=16, stop_after=None, **options):
    """Learn the sum of two numbers, with dropout and batch norm so that every state matters."""
    torch.manual_seed(0)
    model = nn.Sequential(trainable(mlp(2, width)), nn.Dropout(0.1), nn.Linear(width, 1))
    calls = []

    def loss(rng):
        if len(calls) == stop_after:
            raise KeyboardInterrupt
        calls.append(model.training)
        x = torch.tensor(rng.normal(size=(32, 2)), dtype=torch.float32)
        return (model(x) - x.sum(1, keepdim=True)).square().mean()

    def validate():
        return {"sum": model(torch.tensor([[0.5, 1.0]])).item()}

    options = {"learning_rate": 0.03, "reports": 6, "validate": validate} | options
    return model, train(model, loss, steps, **options), calls


def test_it_learns_and_reports():
    model, history, calls = fit()
    assert history.steps == [10, 20, 30, 40, 50, 60]
    assert history.latest["loss"] < history.curves["loss"][0] / 4
    assert history.latest["sum"] == pytest.approx(1.5, abs=0.3)
    assert all(calls)
    assert not model.training


def test_a_resumed_run_ends_where_an_unbroken_one_does(tmp_path):
    unbroken, expected, _ = fit()
    with pytest.raises(KeyboardInterrupt):
        fit(stop_after=35, checkpoint=tmp_path / "state")
    resumed, history, calls = fit(checkpoint=tmp_path / "state")
    assert len(calls) == 30
    assert history == expected
    torch.testing.assert_close(resumed.state_dict(), unbroken.state_dict(), rtol=0, atol=0)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"steps": 9}, "6 steps .* not 9"),
        ({"seed": 1}, "seed 0, not .* seed 1"),
        ({"width": 8}, "another network"),
    ],
)
def test_another_runs_checkpoint_is_refused(tmp_path, change, message):
    fit(steps=6, checkpoint=tmp_path / "state")
    with pytest.raises(InputError, match=message):
        fit(**{"steps": 6} | change, checkpoint=tmp_path / "state")


def test_divergence_is_an_error():
    with pytest.raises(FspcError, match="diverged"):
        fit(learning_rate=1e30)
