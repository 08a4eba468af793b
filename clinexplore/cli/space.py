"""`clinexplore space`: stage a Hugging Face Space, and upload it."""

import argparse
from pathlib import Path

from clinexplore.cli.console import Commands, add_ensemble_option, print_result, say


def add_space(commands: Commands) -> None:
    space = commands.add_parser("space", help="stage a Hugging Face Space, and upload it", allow_abbrev=False)
    space.add_argument("folder", metavar="FOLDER", type=Path, help="a new folder, or one that was staged before")
    add_ensemble_option(space)
    space.add_argument("--name", metavar="OWNER/SPACE", help="upload to this Space, with the token in HF_TOKEN")
    space.add_argument("--public", action="store_true", help="default: private")
    space.add_argument("--zero-gpu", action="store_true", help="for ZeroGPU, the only hardware of a free account")
    space.add_argument(
        "--allow-restricted", action="store_true", help="include weights trained on MIMIC, or of unstated origin"
    )
    space.set_defaults(run=_run)


def _run(options: argparse.Namespace) -> None:
    from clinexplore.server.space.staging import stage
    from clinexplore.server.space.upload import Destination

    destination = Destination.of(options.name, options.public) if options.name else None
    files = stage(options.folder, options.ensemble, options.allow_restricted, options.zero_gpu)
    for name in files:
        print_result(f"{(options.folder / name).stat().st_size:11,}  {name}")
    if destination:
        url = destination.upload(options.folder, files, options.zero_gpu)
        say(f"Uploaded {len(files)} files to the {destination.visibility} Space {url}")
    else:
        say("Nothing was uploaded. To upload these files, add --name OWNER/SPACE.")
