"""Data flows one way, and heavy libraries load only where they are needed."""

import subprocess
import sys

import pytest

EVERY_MODULE = """
import importlib, pkgutil, sys
package = importlib.import_module(sys.argv[1])
for module in pkgutil.walk_packages(package.__path__, sys.argv[1] + "."):
    if not module.name.endswith("__main__"):
        importlib.import_module(module.name)
print(*sys.modules)
"""


def loaded(code, *arguments):
    return set(subprocess.check_output([sys.executable, "-c", code, *arguments], text=True).split())


@pytest.mark.parametrize(
    ("package", "forbidden"),
    [
        ("clinexplore.notes", {"torch", "gradio", "clinexplore.outcomes"}),
        ("clinexplore.views", {"torch", "gradio"}),
        ("clinexplore.ui", {"torch"}),
        ("training", {"gradio", "captum"}),
        ("clinexplore", {"training"}),
    ],
)
def test_direction(package, forbidden):
    assert not loaded(EVERY_MODULE, package) & forbidden


def test_bad_input_is_refused_before_torch_loads():
    code = "import sys, clinexplore.cli as cli; assert cli.main(sys.argv[1:]) == 2; print(*sys.modules)"
    assert not loaded(code, "predict", __file__, "--ensemble", __file__) & {"torch", "gradio", "captum"}
