"""`clinexplore serve`: run the app until it is interrupted."""

import argparse
import signal
import sys
from threading import Thread

from clinexplore.cli.console import Commands, add_ensemble_option, say
from clinexplore.errors import InputError
from clinexplore.limits import limits
from clinexplore.outcomes.ensemble_file import SHIPPED, EnsembleFile, find_ensemble
from clinexplore.server.exposure import Exposure


def add_serve(commands: Commands) -> None:
    serve = commands.add_parser("serve", help="open the app", allow_abbrev=False)
    add_ensemble_option(serve)
    serve.add_argument("--host", metavar="H", help="the address to listen on (default: 127.0.0.1)")
    serve.add_argument("--port", metavar="P", type=int, help="default: the first free one from 7860")
    serve.add_argument("--root-path", metavar="PATH", default="", help="where a reverse proxy offers the app")
    serve.set_defaults(run=_run)


def offered_ensembles(first: str) -> list[EnsembleFile]:
    return [find_ensemble(name) for name in dict.fromkeys([first, *SHIPPED])]


def _run(options: argparse.Namespace) -> None:
    if options.port is not None and not 0 < options.port < 65536:
        raise InputError(f"The port must be between 1 and 65535, not {options.port}.")
    limits()  # a mistyped one is refused now, and not at a visitor's first note
    ensembles, exposure = offered_ensembles(options.ensemble), Exposure.of(options.host, options.root_path)
    if exposure.warning:
        say(exposure.warning)
    _serve(ensembles, exposure, options.port, load_first=options.ensemble not in SHIPPED)


def _serve(ensembles: list[EnsembleFile], exposure: Exposure, port: int | None, load_first: bool) -> None:
    """With `load_first`, the host hears of a model that cannot be used before a visitor does."""
    from clinexplore.server.launch import limit_malloc_arenas
    from clinexplore.server.model_pool import ModelPool
    from clinexplore.ui.note.state import precompute_examples
    from clinexplore.ui.page import running

    limit_malloc_arenas()
    pool = ModelPool(ensembles)
    if load_first:
        pool.start_ensemble(0).result()
    for stop in (signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
        if signal.getsignal(stop) != signal.SIG_IGN:  # as under nohup
            signal.signal(stop, lambda *_: sys.exit(0))  # so that the temporary folder is removed
    with running(pool, exposure, port, inbrowser=sys.stdout.isatty() and not exposure.is_proxied) as page:
        print(f"clinexplore is running at {page.local_url} (Ctrl+C stops it)", file=sys.stderr, flush=True)
        Thread(target=precompute_examples, args=(pool,), daemon=True).start()
        page.block_thread()
