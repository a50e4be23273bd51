"""Objects of 1,024 points to features, beside a stock PointNet and the CPU's matrix multiply."""

from collections.abc import Iterator

import torch
from torch.utils.flop_counter import FlopCounterMode

from benchmarks.baselines.pointnet import StockEncoder
from benchmarks.inputs import objects
from benchmarks.options import Options
from benchmarks.report import Row
from benchmarks.timing import timed, timed_apart
from fspc_ros.features.encoder import Encoder
from fspc_ros.features.model import SHIPPED, load_encoder
from fspc_ros.features.sampling import pack
from fspc_ros.networks.trainable import trainable

_SIDE = 2048  # of the square float32 matrices


def run(options: Options) -> Iterator[Row]:
    matrix = torch.rand(_SIDE, _SIDE)
    multiply = timed(matrix.matmul, [matrix] * options.sized(21))
    peak = 2 * _SIDE**3 / multiply.median
    yield Row(f"torch.matmul, {_SIDE} square", multiply, note=f"{peak / 1e9:.0f} GFLOP/s")
    clouds, each = objects(options.sized(300), points=1024)[0], _operations_an_object()
    for count in (1, 30, 300):
        batch = clouds[:count]
        stock = timed_apart(StockEncoder(), [batch[:4]] + [batch] * max(30 // count, 1))
        batches = [batch] * options.sized(max(600 // count, 20) + 1)
        ours = timed(Encoder(device="cpu").encode, batches)
        share = each * len(batch) / ours.median / peak
        yield Row(f"batch of {len(batch):,}", ours, stock, f"{share:.0%} of the matmul rate")
        if torch.cuda.is_available():
            ours = timed(Encoder(device="cuda").encode, batches)
            yield Row(f"batch of {len(batch):,}, CUDA", ours, stock, "the baseline is on the CPU")


def _operations_an_object() -> int:
    """Only matrix products count, whereas the time also holds sampling, pooling and the rest."""
    model = trainable(load_encoder(SHIPPED)[0])
    inputs, sizes = model.architecture.prepare(*pack(objects(1)[0]))
    with torch.no_grad(), FlopCounterMode(display=False) as counter:
        model(torch.from_numpy(inputs), torch.from_numpy(sizes), True)
    return counter.get_total_flops()
