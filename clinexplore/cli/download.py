"""`clinexplore download`: gather every hub model that the app can ask for, for a computer with no internet."""

import argparse
from pathlib import Path
from shutil import copyfile, rmtree

from clinexplore.cli.console import Commands, add_ensemble_option, print_result, say
from clinexplore.cli.model_files import ModelRevision, bases
from clinexplore.cli.serve import offered_ensembles
from clinexplore.errors import InputError, ModelError, first_line, quoted, shortage
from clinexplore.outcomes.ensemble_file import SHIPPED, find_ensemble
from clinexplore.similarity.names import CRPT, CRPT_BASE, PLAIN_BERT, find_encoder


def add_download(commands: Commands) -> None:
    download = commands.add_parser("download", help="fetch every model, for use offline", allow_abbrev=False)
    download.add_argument("folder", metavar="FOLDER", type=Path, help="later named in CLINEXPLORE_MODELS")
    add_ensemble_option(download)
    download.add_argument("--small", action="store_true", help="leave out clinical and plain BERT (1.4 GB)")
    download.set_defaults(run=_run)


def _run(options: argparse.Namespace) -> None:
    """One model's failure does not stop the others, and a second run fetches only what is missing."""
    from clinexplore.loading import hub  # only once telemetry is off

    models, first = options.folder, options.ensemble
    ensembles = map(find_ensemble, [first, SHIPPED[0]]) if options.small else offered_ensembles(first)
    encoders = map(find_encoder, [CRPT, CRPT_BASE, *([] if options.small else [PLAIN_BERT])])
    wanted: list[ModelRevision] = [(member.model, member.revision) for file in ensembles for member in file.members]
    wanted += [(source.model, source.revision) for source in encoders]
    try:
        models.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {quoted(models)}: {error.strerror}.") from None
    seen, failed = set(), []
    for model, revision in wanted:  # grows by the bases that they name
        if (model, revision) in seen:
            continue
        seen.add((model, revision))
        try:
            wanted += bases(Path(model) if Path(model).is_dir() else _copy(model, revision, models))
        except ModelError as error:
            say(str(error))
            failed.append(model)
    if failed:
        raise InputError(f"The folder lacks {', '.join(failed)}. The rest can be used; run this again to complete it.")
    say(f"Done. To run from these files alone, set {hub.MODELS_VARIABLE} to the folder's path.")


def _copy(model: str, revision: str | None, models: Path) -> Path:
    """Plain files, since the cache's links do not survive a memory stick. The folder appears only once it is whole."""
    from clinexplore.loading import hub

    folder = hub.place_in(models, model, revision)
    if not folder.is_dir():
        cached, partial = hub.download(model, revision), folder.with_name(f"{folder.name}.partial")
        try:
            for file in filter(Path.is_file, cached.rglob("*")):
                (copy := partial / file.relative_to(cached)).parent.mkdir(parents=True, exist_ok=True)
                copyfile(file, copy)
            (partial / hub.COMMIT_FILE).write_text(cached.name, encoding="ascii")
            partial.rename(folder)
        except OSError as error:
            rmtree(partial, ignore_errors=True)
            raise ModelError(f"{model} could not be copied: {shortage(error) or first_line(error)}") from None
    size = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
    print_result(f"{size / 1e6:7,.0f} MB  {folder.name}")
    return folder
