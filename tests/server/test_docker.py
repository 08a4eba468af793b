"""An image cannot be built in a test, so these hold the Dockerfile to the commands and the promises."""

import json
import re
from pathlib import Path

from clinexplore.cli import _parser

ROOT = Path(__file__).parents[2]
BUILD, IMAGE = re.split(r"^FROM ", (ROOT / "Dockerfile").read_text(), flags=re.M)[1:]


def test_the_image_serves_its_own_models_offline_and_not_as_root():
    _, *arguments = json.loads(re.search(r"^ENTRYPOINT (.*)", IMAGE, re.M)[1])
    options = _parser().parse_args(arguments)
    assert options.host == "0.0.0.0" and f"EXPOSE {options.port}" in IMAGE and f":{options.port}/health" in IMAGE
    models = re.search(r"clinexplore download (\S+)", BUILD)[1]
    assert f"COPY --from=build {models} {models}" in IMAGE and f"CLINEXPLORE_MODELS={models} " in IMAGE
    assert int(re.findall(r"^USER (\d+)", IMAGE, re.M)[-1]) > 0
    assert "PASSWORD" not in BUILD + IMAGE


def test_only_listed_files_reach_the_build():
    rules = [line for line in (ROOT / ".dockerignore").read_text().splitlines() if not line.startswith("#")]
    assert rules[0] == "*"
    assert all((ROOT / rule[1:]).exists() for rule in rules if rule.startswith("!"))
