import numpy as np
import pytest
import torch

from fspc_ros.compute import pick_device
from fspc_ros.errors import InputError
from fspc_ros.features.encoder import Encoder

NO_KERNELS = "CUDA error: no kernel image is available for execution on the device"


def fail(*_, **__):
    raise RuntimeError(f"{NO_KERNELS}\nCUDA kernel errors might be asynchronously reported")


@pytest.fixture
def gpu_without_kernels(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "_lazy_init", fail)


def test_auto_takes_the_cpu_if_torch_cannot_use_the_gpu(gpu_without_kernels, caplog):
    assert str(pick_device("auto")) == "cpu"
    assert caplog.text.count(NO_KERNELS) == 1


def test_a_gpu_that_was_asked_for_and_cannot_run_is_refused(gpu_without_kernels):
    with pytest.raises(InputError, match=f"cannot run on 'cuda': {NO_KERNELS}$"):
        pick_device("cuda")


def test_a_gpu_that_fails_later_leaves_the_work_to_the_cpu(gpu_without_kernels, caplog):
    clouds = [np.random.default_rng(0).random((200, 3))]
    encoder = Encoder(device="cpu")
    expected = encoder.encode(clouds)
    encoder.device = torch.device("cuda")
    for _ in range(2):
        np.testing.assert_array_equal(encoder.encode(clouds), expected)
    assert caplog.text.count(NO_KERNELS) == 1
