"""The commands that run the app, here or elsewhere."""

import argparse
from pathlib import Path

from clinexplore.cli.console import Commands, add_ensemble_option, say
from clinexplore.errors import InputError
from clinexplore.limits import limits
from clinexplore.outcomes.ensemble_file import SHIPPED, EnsembleFile, find_ensemble
from clinexplore.server.exposure import Exposure


def add_hosting(commands: Commands) -> None:
    serve = commands.add_parser("serve", help="open the app", allow_abbrev=False)
    add_ensemble_option(serve)
    serve.add_argument("--host", metavar="H", help="the address to listen on (default: 127.0.0.1)")
    serve.add_argument("--port", metavar="P", type=int, help="default: the first free one from 7860")
    serve.add_argument("--root-path", metavar="PATH", default="", help="where a reverse proxy offers the app")
    serve.set_defaults(run=_serve)

    download = commands.add_parser("download", help="fetch every model, for use offline", allow_abbrev=False)
    download.add_argument("folder", metavar="FOLDER", type=Path, help="later named in CLINEXPLORE_MODELS")
    add_ensemble_option(download)
    download.add_argument("--small", action="store_true", help="leave out clinical and plain BERT (1.4 GB)")
    download.set_defaults(run=_download)

    space = commands.add_parser("space", help="stage a Hugging Face Space, and upload it", allow_abbrev=False)
    space.add_argument("folder", metavar="FOLDER", type=Path, help="a new folder, or one that was staged before")
    add_ensemble_option(space)
    space.add_argument("--name", metavar="OWNER/SPACE", help="upload to this Space, with the token in HF_TOKEN")
    space.add_argument("--public", action="store_true", help="default: private")
    space.add_argument(
        "--allow-restricted", action="store_true", help="include weights trained on MIMIC, or of unstated origin"
    )
    space.set_defaults(run=_space)


def _offered(first: str) -> list[EnsembleFile]:
    return [find_ensemble(name) for name in dict.fromkeys([first, *SHIPPED])]


def _serve(options: argparse.Namespace) -> None:
    if options.port is not None and not 0 < options.port < 65536:
        raise InputError(f"The port must be between 1 and 65535, not {options.port}.")
    limits()  # a mistyped one is refused now, and not at a visitor's first note
    ensembles, exposure = _offered(options.ensemble), Exposure.of(options.host, options.root_path)
    if exposure.warning:
        say(exposure.warning)
    from clinexplore.server.launch import serve

    serve(ensembles, options.host, options.port, options.root_path, wait=options.ensemble not in SHIPPED)


def _download(options: argparse.Namespace) -> None:
    from clinexplore.server.download import download

    ensembles = _offered(options.ensemble)
    wanted = [find_ensemble(name) for name in (options.ensemble, SHIPPED[0])] if options.small else ensembles
    download(options.folder, wanted, plain_bert=not options.small)


def _space(options: argparse.Namespace) -> None:
    from clinexplore.server.space.staging import stage
    from clinexplore.server.space.upload import Destination

    destination = Destination.of(options.name, options.public) if options.name else None
    files = stage(options.folder, options.ensemble, options.allow_restricted)
    if destination:
        destination.upload(options.folder, files)
    else:
        say("Nothing was uploaded. To upload these files, add --name OWNER/SPACE.")
