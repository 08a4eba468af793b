"""The examples in internal docstrings run. The public ones need models, and are in test_docs.py."""

import doctest

import pytest

from clinexplore.notes import bedside
from clinexplore.stats import intervals
from clinexplore.tables import labels
from clinexplore.views import charts


@pytest.mark.parametrize("module", [bedside, intervals, labels, charts], ids=lambda module: module.__name__)
def test_the_examples_run(module):
    failed, attempted = doctest.testmod(module)
    assert attempted and not failed
