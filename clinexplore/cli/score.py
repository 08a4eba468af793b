"""`clinexplore score`: a table of notes in, a CSV of predictions out."""

import argparse
import hashlib
import json
import os
import sys
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from tqdm import tqdm

from clinexplore import __version__
from clinexplore.cli.console import Commands, add_ensemble_option, say
from clinexplore.cli.model_files import member_files
from clinexplore.cli.outputs import add_overwrite_option, check_outputs, only_writer
from clinexplore.cli.tables import add_table_options, asking, layout, say_understood
from clinexplore.cohort.export import ResumableOutput, csv_header, csv_row
from clinexplore.cohort.scoring import format_remarks, note_rows, score_rows
from clinexplore.errors import InputError, quoted
from clinexplore.notes.note import POLICIES
from clinexplore.outcomes.ensemble_file import EnsembleFile, find_ensemble
from clinexplore.outcomes.weights import file_digest
from clinexplore.tables.columns import Columns, find_columns
from clinexplore.tables.joining import repeated_ids, whole_notes
from clinexplore.tables.reading import open_table
from clinexplore.tables.table import Table

if TYPE_CHECKING:
    from clinexplore.outcomes.ensemble import Ensemble

_NOT_CSV = (".xlsx", ".xls", ".parquet", ".json", ".jsonl", ".tsv", ".gz")


def add_score(commands: Commands) -> None:
    command = commands.add_parser("score", help="predict for every note of a table", allow_abbrev=False)
    tables = "a CSV, TSV, JSON Lines, xlsx or Parquet file; or text files and documents, or a folder of them"
    command.add_argument("table", metavar="TABLE", nargs="+", type=Path, help=tables)
    command.add_argument("--output", required=True, metavar="OUT.csv", type=Path, help="a stopped run carries on in it")
    add_ensemble_option(command)
    add_table_options(command, ("text", "id", "line"))
    command.add_argument("--sections", choices=POLICIES, default="admission", help="what to read (default: admission)")
    command.add_argument("--include-text", action="store_true", help="copy each note into the output")
    add_overwrite_option(command)
    command.set_defaults(run=_score)


def _score(options: argparse.Namespace) -> None:
    _check_name(options.output, options.table)
    file = find_ensemble(options.ensemble)
    with asking():
        table = open_table(
            options.table, (options.text_column, options.id_column, options.line_column), layout(options)
        )
        columns = find_columns(table, options.text_column, options.id_column, line=options.line_column, outcomes=False)
    table = whole_notes(table, columns)
    count, contents, repeats = _survey(table, columns)
    check_outputs([options.output], options.table, [options.ensemble], options.overwrite, csv_header(False).rstrip())
    with only_writer(options.output):
        ensemble = _load(file)
        run = {
            "table or choice of columns": contents,
            "ensemble": _fingerprint(file),
            "--sections": options.sections,
            "--include-text": options.include_text,
            "version of clinexplore": __version__,
        }
        header = csv_header(options.include_text, list(ensemble.definitions.values()))
        output = ResumableOutput(options.output, run, header, (row.id for row in note_rows(table, columns)))
        say_understood(table, columns, count)
        for remark in (
            *table.remarks,
            *repeats,
            *format_remarks(table, columns),
            *file.sections_remarks(options.sections),
        ):
            say(remark)
        if output.rows:
            say(f"Carrying on after {output.rows:,} of {count:,} rows.")
        try:
            _write(output, ensemble, table, columns, count, options)
        except KeyboardInterrupt:
            say(f"Stopped after {output.rows:,} of {count:,} rows. The same command carries on from there.")
            raise
    unscored = f" Not scored: {output.unscored:,}; their status says why." if output.unscored else ""
    say(f"Rows in {quoted(options.output)}: {output.rows:,}.{unscored}")


def _load(file: EnsembleFile) -> "Ensemble":
    from clinexplore.outcomes.ensemble import Ensemble

    return Ensemble(file)


def _write(
    output: ResumableOutput,
    ensemble: "Ensemble",
    table: Table,
    columns: Columns,
    count: int,
    options: argparse.Namespace,
) -> None:
    tasks, done = list(ensemble.definitions.values()), output.rows
    texts = (row.text for row in islice(note_rows(table, columns), done, None))
    every = 0.2 if sys.stderr.isatty() else 30  # seconds; a log keeps every update
    with output.writing(), tqdm(total=count, initial=done, unit=" notes", smoothing=0.05, mininterval=every) as bar:
        for step in score_rows(ensemble, note_rows(table, columns), options.sections, skip=done, brief=True):
            for row in step:
                output.add(csv_row(row, next(texts) if options.include_text else None, tasks), row.ok)
            bar.update(len(step))
        if output.rows != count:
            raise InputError(f"{table.name} changed while it was being scored.")


def _check_name(output: Path, inputs: Sequence[Path]) -> None:
    if str(output) == "-" or output.suffix.lower() in _NOT_CSV:
        raise InputError("The output is a CSV file. Give it a name that ends in .csv.")
    for path in inputs:
        if os.path.isdir(path) and output.suffix.lower() == ".txt" and output.resolve().is_relative_to(path.resolve()):
            raise InputError("The output would be among the notes. Give it a name that ends in .csv.")


def _survey(table: Table, columns: Columns) -> tuple[int, str, list[str]]:
    """One pass, which finds any damage before a model loads: the number of rows, their digest, and remarks."""
    count, digest, ids = 0, hashlib.sha256(), []
    for row in note_rows(table, columns):
        count += 1
        digest.update(json.dumps([row.id, row.text, bool(row.problem)]).encode())
        ids += [row.id] if columns.id else []
    if not count:
        raise InputError(f"{table.name} has no rows below its header.")
    return count, digest.hexdigest(), repeated_ids(ids)


def _fingerprint(file: EnsembleFile) -> str:
    """A member or its base can change and keep its name, so their contents count too."""
    contents = b"".join(map(file_digest, member_files(file)))
    return hashlib.sha256(file.model_dump_json().encode() + contents).hexdigest()
