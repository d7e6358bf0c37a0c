"""Device parameters. `pytest -m cuda` selects the tests that need a GPU."""

import pytest

torch = pytest.importorskip("torch", reason="needs the local extra")

CUDA_MARKS = [pytest.mark.cuda, pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")]
CUDA = pytest.param("cuda", marks=CUDA_MARKS)
DEVICES = ["cpu", CUDA]
KERNEL_DEVICES = [
    pytest.param("cpu", marks=pytest.mark.skipif(torch.cuda.is_available(), reason="Triton is not interpreting")),
    CUDA,
]


def requires_cuda(test):
    return CUDA_MARKS[0](CUDA_MARKS[1](test))
