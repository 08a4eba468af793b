"""`clinexplore audit`: what an ensemble reacts to and what it ignores, by controlled edits of notes."""

import argparse
import json
from pathlib import Path

from tqdm import tqdm

from clinexplore.cli.console import Commands, add_ensemble_option, print_result, say
from clinexplore.cli.outputs import add_overwrite_option, check_outputs, write_output
from clinexplore.cli.tables import add_table_options, asking, layout, say_understood
from clinexplore.errors import InputError
from clinexplore.notes.note import POLICIES
from clinexplore.outcomes.ensemble_file import find_ensemble
from clinexplore.tables.columns import Role, find_columns
from clinexplore.tables.reading import load_table
from clinexplore.whatif.audit.checks import SHIPPED_CHECKS, Checklist, read_checklist
from clinexplore.whatif.audit.plan import SAMPLE, Plan, shipped_plan, table_plan

_ROLES: tuple[Role, ...] = ("text", "id", "line")
_TABLE_OPTIONS = ("sample", "sheet", "header_row", *(f"{role}_column" for role in _ROLES))


def add_audit(commands: Commands) -> None:
    command = commands.add_parser("audit", help="check what a model reacts to and ignores", allow_abbrev=False)
    add = command.add_argument
    add_ensemble_option(command)
    add("--notes", metavar="TABLE", type=Path, help="edit these notes (default: the shipped synthetic ones)")
    add("--sample", metavar="N", type=int, help=f"how many of them, drawn at random (default: {SAMPLE})")
    add_table_options(command, _ROLES)
    own = "your own checks: a table with the columns before, after and expected, or a .toml file like "
    add("--pairs", metavar="FILE", type=Path, default=SHIPPED_CHECKS, help=own + str(SHIPPED_CHECKS).replace("%", "%%"))
    add("--sections", choices=POLICIES, default="admission", help="what to read (default: admission)")
    add("--report", type=Path, metavar="OUT.html", help="write a report with the picture; it quotes no note of yours")
    add_overwrite_option(command)
    add("--json", action="store_true", help="print the whole result as JSON")
    command.set_defaults(run=_audit)


def _audit(options: argparse.Namespace) -> None:
    from clinexplore.views.models.report import audit_report
    from clinexplore.views.models.terminal import audit_text
    from clinexplore.whatif.audit.job import AuditJob

    check_outputs(
        [options.report], [options.pairs, *filter(None, [options.notes])], [options.ensemble], options.overwrite
    )
    file, checklist = find_ensemble(options.ensemble), read_checklist(options.pairs)
    plan = _plan(options, checklist)
    from clinexplore.outcomes.ensemble import Ensemble

    job = AuditJob(Ensemble(file), plan)
    if not any(check.expected for check in checklist.checks):
        say("No check will be judged: --pairs has no column or key named expected that says rise, fall or hold.")
    shape = "Checking: {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
    with tqdm(total=plan.rounds, bar_format=shape, leave=False, smoothing=0.05, disable=None) as bar:
        for progress in job.run():
            bar.update(progress.done - bar.n)
    audit = job.result()
    print_result(json.dumps(audit.to_dict()) if options.json else audit_text(audit))
    if options.report:
        write_output(options.report, audit_report(audit, file))


def _plan(options: argparse.Namespace, checklist: Checklist) -> Plan:
    if options.notes is None:
        if given := [name for name in _TABLE_OPTIONS if getattr(options, name) is not None]:
            raise InputError(f"--{given[0].replace('_', '-')} is for the table of --notes, and none was given.")
        return shipped_plan(checklist, options.sections)
    if options.sample is not None and options.sample < 1:
        raise InputError("--sample must be 1 or more.")
    from clinexplore.cohort.cohort import read_cohort

    picked = {role: getattr(options, f"{role}_column") for role in _ROLES}
    with asking():
        table = load_table(options.notes, picked.values(), layout=layout(options))
        cohort = read_cohort(table, find_columns(table, **picked, outcomes=False))
    plan = table_plan(checklist, cohort.notes, options.sections, options.sample or SAMPLE)
    say_understood(cohort.table, cohort.columns, cohort.table.count)
    for remark in cohort.table.remarks:
        say(remark)
    return plan
