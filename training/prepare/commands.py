"""The commands that turn a download into the files that training reads."""

from argparse import Namespace
from pathlib import Path
from typing import Any

_MIMIC = {
    "mimic3": ("MIMIC-III", "NOTEEVENTS and ADMISSIONS"),
    "mimic4": ("MIMIC-IV-Note", "note/discharge"),
}
_OPEN_SETS = {
    "case_reports": ("rule-label case reports", "the unpacked MultiClinSum folder, or a table of id and text"),
    "eicu_demo": ("render the eICU demo as notes", "the folder with patient.csv.gz and the other tables"),
    "physionet2012": ("render the 2012 PhysioNet challenge as notes", "the folder with set-*/ and Outcomes-*.txt"),
    "support2": ("render SUPPORT2 as notes", "support2.csv"),
    "nhamcs": ("render US emergency admissions as notes", "the table of admissions"),
    "danish_acute": ("render a Danish hospital's acute admissions as notes", "the table of admissions"),
    "montefiore_covid": ("render Montefiore's COVID-19 admissions as notes", "the table of admissions"),
    "physionet2012_values": ("render the 2012 PhysioNet challenge's first values", "the table of the first 24 hours"),
    "synthetic_notes": ("copy the synthetic admission notes", "training/data/judged"),
    "mtsamples": ("pick the MTSamples notes that are model-labelled", "notes.jsonl.gz"),
    "trec_topics": ("pick the TREC topics that are model-labelled", "topics.jsonl"),
}


def register(commands: Any) -> None:
    prepare = commands.add_parser("prepare", help="turn a download into labelled notes for training")
    sources = prepare.add_subparsers(required=True, dest="source")
    for name, (title, tables) in _MIMIC.items():
        command = sources.add_parser(name, help=f"write the admission-note benchmark's six files from {title}")
        command.add_argument("download", type=Path, metavar="DIR", help=f"the folder with {tables} (.csv or .csv.gz)")
        command.add_argument("--output", type=Path, required=True, help="the folder to write to")
        command.add_argument("--admissions", type=Path, help="the admissions table or its download, if not in DIR")
        command.add_argument(
            "--splits",
            type=Path,
            help="the folder with mimic_train.csv, mimic_val.csv and mimic_test.csv (default: 70/10/20 by patient)",
        )
        command.add_argument(
            "--sections",
            choices=("benchmark", "product"),
            default="benchmark",
            help="find the sections by the benchmark's rules (default), or with the app's own parser",
        )
        command.add_argument("--seed", type=int, default=123, help="for the drawn splits and the order of rows")
        command.set_defaults(work=_prepare_mimic)
    for name, (purpose, download) in _OPEN_SETS.items():
        command = sources.add_parser(name, help=purpose)
        command.add_argument("download", type=Path, metavar="PATH", help=download)
        command.add_argument("--output", type=Path, required=True, help=f"the folder to write to, as DATA/{name}")
        command.set_defaults(work=_prepare_open_set)


def _prepare_mimic(options: Namespace) -> None:
    from training.prepare.benchmark import prepare

    paths = options.download, options.output, options.admissions, options.splits
    print(prepare(options.source, *paths, sections=options.sections, seed=options.seed))


def _prepare_open_set(options: Namespace) -> None:
    from training.prepare.open_sets import prepare

    print(prepare(options.source, options.download, options.output))
