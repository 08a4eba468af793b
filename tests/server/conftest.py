import pytest

from tests.mock_hub import mock_hub


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with mock_hub(monkeypatch, tmp_path / "cache") as mock:
        yield mock
