"""What the commands that read a table share: the options that correct its reading, and an account of it."""

import argparse
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from clinexplore.cli.console import say
from clinexplore.errors import InputError
from clinexplore.tables.columns import ColumnError, Columns, Role
from clinexplore.tables.labels import AmbiguousDeath, AmbiguousStay
from clinexplore.tables.table import Layout, Table
from clinexplore.tables.workbook import AmbiguousSheet
from clinexplore.views.wording import count

_HOLDS: dict[Role, str] = {
    "text": "the notes",
    "id": "the notes' ids",
    "line": "line numbers, by which rows that share an id are joined",
    "patient": "the patients, by whom intervals are resampled",
    "died": "death in hospital",
    "stay": "length of stay",
}
_SETTLED_BY = {
    AmbiguousSheet: "(--sheet)",
    AmbiguousStay: "(--stay-unit)",
    AmbiguousDeath: "Name the values of death with --died-value, or another column with --died-column.",
}


def add_table_options(command: argparse.ArgumentParser, roles: Iterable[Role]) -> None:
    add = command.add_argument
    add("--sheet", metavar="NAME", help="a workbook's sheet (default: the one with the notes)")
    add(
        "--header-row", metavar="N", type=row_number, help="as a spreadsheet numbers it, or 0 for none (default: found)"
    )
    for role in roles:
        add(f"--{role}-column", metavar="C", help=f"{_HOLDS[role]} (default: found by its usual names)")


def row_number(argument: str) -> int:
    if not (argument.isdecimal() and len(argument) < 5):
        raise argparse.ArgumentTypeError("it must be a whole number from 0 to 9999")
    return int(argument)


def layout(options: argparse.Namespace) -> Layout:
    return Layout(options.sheet, options.header_row)


@contextmanager
def asking() -> Iterator[None]:
    """A doubt about the table ends the command, and names the option that settles it."""
    try:
        yield
    except ColumnError as error:
        raise InputError(f"{error} (see --{error.role}-column and --header-row)") from None
    except (AmbiguousSheet, AmbiguousStay, AmbiguousDeath) as error:
        raise InputError(f"{error} {_SETTLED_BY[type(error)]}") from None


def say_understood(table: Table, columns: Columns, notes: int) -> None:
    sheet, row = table.layout
    where = ", ".join(filter(None, (table.name, sheet and f"sheet {sheet!r}", f"header in row {row:,}" if row else "")))
    roles = "; ".join(f"{role} = {title}" for role, title in columns.roles(table).items())
    say(f"Reading {where}: {count(notes, 'note')}. Columns: {roles}.")
