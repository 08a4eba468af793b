import pytest
import torch
from torch import nn

from clinexplore.outcomes.members.onednn import through_onednn


@pytest.fixture
def wide(monkeypatch):
    """oneDNN works on any x86 processor; it is only quicker with AVX-512."""
    if not torch.backends.mkldnn.is_available():
        pytest.skip("this build of torch has no oneDNN")
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: "AVX512")


@pytest.mark.parametrize("bias", [True, False])
def test_the_values_and_the_gradient_are_the_layers_own(wide, bias):
    torch.manual_seed(0)
    layer, weights = nn.Linear(24, 40, bias).requires_grad_(False), torch.randn(7, 40)
    quick, rows = through_onednn(layer), torch.randn(24, 7).T.requires_grad_()
    assert quick is not layer
    torch.testing.assert_close(quick(rows.detach()), layer(rows.detach()))
    ours, theirs = (torch.autograd.grad((way(rows) * weights).sum(), rows)[0] for way in (quick, layer))
    torch.testing.assert_close(ours, theirs)


def test_other_layers_and_processors_are_left_alone(wide, monkeypatch):
    double, plain = nn.Linear(2, 2).double(), nn.Linear(2, 2)
    assert through_onednn(double) is double
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: "AVX2")
    assert through_onednn(plain) is plain
