"""The commands that run the app, here or elsewhere."""

import argparse

from clinexplore.console import Commands, add_ensemble_option


def add_hosting(commands: Commands) -> None:
    serve = commands.add_parser("serve", help="open the app", allow_abbrev=False)
    add_ensemble_option(serve)
    serve.add_argument("--host", metavar="H", help="the address to listen on (default: 127.0.0.1)")
    serve.add_argument("--port", metavar="P", type=int, help="default: the first free one from 7860")
    serve.set_defaults(run=_serve)


def _serve(options: argparse.Namespace) -> None:
    from clinexplore.ui.server import serve

    serve(options.ensemble, options.host, options.port)
