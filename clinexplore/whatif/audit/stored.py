"""The audits that come with the shipped ensembles, so that their cards show them at once."""

import json
from hashlib import sha256
from pathlib import Path

from pydantic import BaseModel

from clinexplore.assets import asset
from clinexplore.files import write_whole
from clinexplore.outcomes.card import LEAST_RISE, MOST_DRIFT
from clinexplore.outcomes.ensemble_file import EnsembleFile
from clinexplore.outcomes.weights import weights_digest
from clinexplore.whatif.audit.plan import Plan
from clinexplore.whatif.audit.results import Audit

AUDIT_FILE = "audit.json"


class StoredAudit(BaseModel):
    digest: str  # the `audit_digest` of what it was made from
    audit: Audit


def stored_audit(file: EnsembleFile) -> StoredAudit | None:
    """Only a shipped ensemble has one. A copy of its folder may have been changed since."""
    if not (file.run and file.run.parent == asset("ensembles").resolve() and (file.run / AUDIT_FILE).is_file()):
        return None
    return StoredAudit.model_validate_json((file.run / AUDIT_FILE).read_bytes())


def store_audit(file: EnsembleFile, plan: Plan, audit: Audit) -> None:
    assert file.run
    stored = StoredAudit(digest=audit_digest(file, plan), audit=audit)
    write_whole(file.run / AUDIT_FILE, stored.model_dump_json() + "\n")


def audit_digest(file: EnsembleFile, plan: Plan) -> str:
    """Of the weights, the settings that bear on a number, the checks and every text that they make. No model runs."""
    members = [
        (weights_digest(Path(member.model)), member.model_dump(exclude={"model", "trained_on"}, exclude_defaults=True))
        for member in file.members
    ]
    fits = {task: fit and (fit.scale, fit.offsets) for task, entry in file.tasks.items() for fit in [entry.calibration]}
    checks = plan.checklist.model_dump(exclude_defaults=True), LEAST_RISE, MOST_DRIFT
    parts = members, file.average, file.chunk_weights, fits, checks, plan.sections, list(plan.trials())
    return sha256(json.dumps(parts).encode()).hexdigest()[:16]
