"""`clinexplore train`: a table of notes and outcomes in, a validated model out."""

import argparse
from pathlib import Path

from clinexplore.cli.console import Commands, print_result, say
from clinexplore.cli.tables import add_table_options, asking, layout, say_understood
from clinexplore.errors import quoted
from clinexplore.notes.note import POLICIES
from clinexplore.tables.columns import Role, find_columns
from clinexplore.tables.reading import load_table

_ROLES: tuple[Role, ...] = ("text", "id", "line", "patient")


def add_train(commands: Commands) -> None:
    command = commands.add_parser("train", help="train a model for a table's outcomes", allow_abbrev=False)
    add = command.add_argument
    add("table", metavar="TABLE", type=Path, help="CSV, TSV, JSON Lines, xlsx or Parquet, with notes and outcomes")
    add("--outcome", required=True, action="extend", nargs="+", metavar="COLUMN", help="its values are the classes")
    add("--output", required=True, metavar="FOLDER", type=Path, help="a new or empty folder, which names the model")
    add("--from", dest="source", default="open", metavar="NAME|PATH", help="any ensemble or encoder (default: open)")
    add("--sections", choices=POLICIES, default="admission", help="what to read (default: admission)")
    add_table_options(command, _ROLES)
    command.set_defaults(run=_train)


def _train(options: argparse.Namespace) -> None:
    from clinexplore.cohort.cohort import EXAMPLE, read_cohort
    from clinexplore.cohort.fitting.run import check_output, find_source, train_model, write_run
    from clinexplore.cohort.fitting.targets import training_cohort
    from clinexplore.loading.devices import best_device, device_name
    from clinexplore.views.cohort.training import training_report, training_text

    check_output(options.output)
    source, picked = find_source(options.source), {role: getattr(options, f"{role}_column") for role in _ROLES}
    with asking():
        table = load_table(options.table, [*picked.values(), *options.outcome], layout=layout(options))
        columns = find_columns(table, **picked, died="", stay="")
    cohort = read_cohort(table, columns, synthetic=options.table.samefile(EXAMPLE))
    cohort, tasks = training_cohort(cohort, options.outcome)
    say_understood(cohort.table, cohort.columns, cohort.table.count)
    say(f"Training on {device_name(best_device())}.")
    try:
        trained = train_model(cohort, tasks, source, options.sections, options.output)
    except KeyboardInterrupt:
        say("Stopped. Nothing was written.")
        raise
    write_run(options.output, trained, training_report(trained))
    print_result(training_text(trained))
    say(f"Wrote {quoted(options.output)}. Its report.html has the plots; open the model with `serve --ensemble`.")
