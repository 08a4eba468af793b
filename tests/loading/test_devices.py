import pytest
import torch

from clinexplore.errors import InputError
from clinexplore.loading import devices
from clinexplore.loading.devices import best_device


@pytest.fixture
def card(monkeypatch):
    """Pretends that there is a CUDA card, which fails with the words given, if any."""
    ones = torch.ones

    def install(failure=None):
        def on_card(*size, device):
            if failure:
                raise RuntimeError(failure)
            return ones(*size)

        monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
        monkeypatch.setattr(torch, "ones", on_card)

    monkeypatch.delenv("CLINEXPLORE_DEVICE", raising=False)
    devices._working.cache_clear()
    yield install
    devices._working.cache_clear()


def test_a_card_that_works_is_used_unless_the_cpu_is_asked_for(card, monkeypatch):
    card()
    assert best_device().type == "cuda"
    monkeypatch.setenv("CLINEXPLORE_DEVICE", " CPU ")
    assert best_device().type == "cpu"


def test_a_card_with_no_kernels_gives_way_to_the_cpu_and_says_why_once(card, caplog):
    card("CUDA error: no kernel image is available for execution on the device\nA long account.")
    assert best_device().type == best_device().type == "cpu"
    (line,) = caplog.messages
    assert "no kernel image" in line and "V100" in line and "\n" not in line


@pytest.mark.parametrize(("asked", "cause"), [("cuda", "no kernel image"), ("mps", "no such GPU"), ("gpu", "must be")])
def test_a_device_that_is_asked_for_is_never_swapped_for_another(card, monkeypatch, asked, cause):
    card("CUDA error: no kernel image is available")
    monkeypatch.setenv("CLINEXPLORE_DEVICE", asked)
    with pytest.raises(InputError, match=cause):
        best_device()
