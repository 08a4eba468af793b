"""Write an open set's `cases.jsonl.gz`, and for the case reports the whole reports beside it."""

import gzip
import json
from pathlib import Path
from typing import Any

from tqdm import tqdm

from clinexplore.errors import InputError, quoted
from training.data import judged
from training.data.cases import CASES_FILE, REPORTS_FILE
from training.data.open_sets import admission_tables, case_reports, eicu, physionet2012, support2
from training.prepare.output import whole_files

_RENDERED = {
    "eicu_demo": eicu.cases,
    "physionet2012": physionet2012.cases,
    "support2": support2.cases,
    "nhamcs": admission_tables.nhamcs,
    "danish_acute": admission_tables.danish_acute,
    "montefiore_covid": admission_tables.montefiore_covid,
    "physionet2012_values": admission_tables.physionet2012_values,
    "synthetic_notes": judged.synthetic_notes,
    "mtsamples": judged.mtsamples,
    "trec_topics": judged.trec_topics,
}


def prepare(source: str, download: Path, output: Path) -> str:
    """Write the files and return a line that counts the cases."""
    files: dict[str, list[dict[str, Any]]] = {}
    if source == "case_reports":
        given = case_reports.read_reports(download)
        reports = list(case_reports.deduplicate(tqdm(given, desc="Duplicates", unit=" reports")))
        labelled = (case_reports.label(r["id"], r["text"]) for r in tqdm(reports, desc="Labels", unit=" reports"))
        cases = [case for case in labelled if case]
        origin = f"rule-labelled cases from {len(given):,} reports, {len(reports):,} of them distinct"
        if (output / REPORTS_FILE).resolve() != download.resolve():
            files[REPORTS_FILE] = reports
    else:
        cases, origin = list(tqdm(_RENDERED[source](download), desc="Cases", unit=" cases")), "cases"
    if not cases:
        raise InputError(f"{quoted(download)} gives no labelled case.")
    files[CASES_FILE] = cases
    with whole_files(output, list(files)) as paths:
        for name, records in files.items():
            lines = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
            paths[name].write_bytes(gzip.compress(lines.encode(), mtime=0))
    deaths = sum(case["died"] or 0 for case in cases)
    return f"Wrote {len(cases):,} {origin}, with {deaths:,} deaths, to {output / CASES_FILE}."
