"""Heavy libraries load only when needed. import-linter holds the layers, but cannot see when an import runs."""

import subprocess
import sys
from pathlib import Path

import pytest

DATA = Path(__file__).parent / "data"
NOTE = "HPI: 79M with fever. BP 80/40, lactate 5.2."
SLOW = set("transformers peft sentence_transformers accelerate captum sklearn scipy sympy torch._dynamo".split())
FIRST_VISIT = """
import json, sys, httpx
from benchmarks.visitor import Visitor
from clinexplore.cli.serve import offered_ensembles
from clinexplore.server.model_pool import ModelPool
from clinexplore.ui.page import running
with running(ModelPool(offered_ensembles(sys.argv[1]))) as page:
    http = httpx.Client(base_url=page.local_url, timeout=120, trust_env=False)
    with Visitor(http, http.get("config").json()).on_the_page() as visitor:
        sent = json.dumps(list(visitor.use("Predict", {"Admission note": sys.argv[2]})))
assert r'data-complete=\\"true' in sent
print(*sys.modules)
"""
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


@pytest.mark.parametrize("stored", ["format-1", "format-3"], ids=["as open-1", "as open"])
def test_the_command_predicts_and_explains_with_no_slow_import(stored, tmp_path):
    (tmp_path / "note.txt").write_text(NOTE)
    code = "import sys, clinexplore.cli as cli; assert cli.main(sys.argv[1:]) == 0; print(*sys.modules)"
    modules = loaded(code, "predict", tmp_path / "note.txt", "--explain", "--ensemble", DATA / stored)
    assert "torch" in modules and not modules & {*SLOW, "pandas", "gradio"}


def test_the_pages_first_prediction_waits_for_no_slow_import():
    """Gradio itself imports pandas."""
    modules = loaded(FIRST_VISIT, DATA / "format-3", NOTE)
    assert "torch" in modules and not modules & SLOW
