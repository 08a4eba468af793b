"""Time the shipped ensembles' audits, and store them with their cards: python -m benchmarks.audit [NAME...]"""

import sys
import time

from clinexplore import load_ensemble
from clinexplore.outcomes.ensemble_file import find_ensemble
from clinexplore.whatif.audit.checks import read_checklist
from clinexplore.whatif.audit.job import AuditJob
from clinexplore.whatif.audit.plan import shipped_plan
from clinexplore.whatif.audit.results import tally
from clinexplore.whatif.audit.stored import store_audit


def main() -> None:
    for name in sys.argv[1:] or ("open", "open-1"):
        job = AuditJob(load_ensemble(name), shipped_plan(read_checklist()))
        began, cpu_began = time.monotonic(), time.process_time()
        for _ in job.run():
            pass
        audit = job.result()
        print(f"{name}: {time.monotonic() - began:.0f} s, {time.process_time() - cpu_began:.0f} s of CPU")
        store_audit(find_ensemble(name), job.plan, audit)
        for outcome in audit.outcomes:
            passed = ("{} {}/{}".format(group, *tally(checks)) for group, checks in outcome.groups.items())
            print(f"  {outcome.title}: {', '.join(passed)}", flush=True)


if __name__ == "__main__":
    main()
