"""Heavy libraries load only when needed. import-linter holds the layers, but cannot see when an import runs."""

import subprocess
import sys

import pytest

EVERY_MODULE = """
import importlib, pkgutil, sys
package = importlib.import_module(sys.argv[1])
for module in pkgutil.walk_packages(package.__path__, sys.argv[1] + "."):
    importlib.import_module(module.name)
print(*sys.modules)
"""


def loaded(code, *arguments):
    return set(subprocess.check_output([sys.executable, "-c", code, *arguments], text=True).split())


@pytest.mark.parametrize("package", ["clinexplore.views", "clinexplore.ui"])
def test_the_page_and_its_views_import_without_torch(package):
    assert "torch" not in loaded(EVERY_MODULE, package)


@pytest.mark.parametrize("module", ["clinexplore", "training.__main__"])
def test_an_entry_point_imports_nothing_heavy(module):
    assert not loaded(f"import sys, {module}; print(*sys.modules)") & {"torch", "gradio", "captum"}


def test_bad_input_is_refused_before_torch_loads():
    code = "import sys, clinexplore.cli as cli; assert cli.main(sys.argv[1:]) == 2; print(*sys.modules)"
    assert not loaded(code, "predict", __file__, "--ensemble", __file__) & {"torch", "gradio", "captum"}
