"""An audit as a file to keep."""

from clinexplore.outcomes.ensemble_file import EnsembleFile
from clinexplore.views.document import document, model_facts
from clinexplore.views.markup import Html, card, fact_list
from clinexplore.views.models.audit import audit_results
from clinexplore.views.models.audit_wording import TITLE
from clinexplore.whatif.audit.results import Audit


def audit_report(audit: Audit, file: EnsembleFile) -> Html:
    facts = model_facts(file)
    return document(
        f"Audit of {facts[0][1]}",
        card(TITLE, audit_results(audit, is_report=True)),
        card("Models and settings", fact_list([*facts, ("Sections read", audit.sections)])),
        subtitle="This file holds no id and no note text." if audit.rows else None,
    )
