"""`clinexplore serve`: run the app until it is interrupted."""

import argparse
import os
import signal
import sys
import time
from threading import Thread
from typing import TYPE_CHECKING, NoReturn

from clinexplore.cli.console import ENSEMBLES, Commands, say
from clinexplore.errors import InputError
from clinexplore.limits import limits
from clinexplore.outcomes.ensemble_file import SHIPPED, EnsembleFile, distinct_names, find_ensemble, free_name
from clinexplore.server.exposure import Exposure
from clinexplore.similarity.names import find_encoder

if TYPE_CHECKING:
    from gradio import Blocks

    from clinexplore.server.model_pool import EncoderOffer, ModelPool

_STOPS = (signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM))


def add_serve(commands: Commands) -> None:
    serve = commands.add_parser("serve", help="open the app", allow_abbrev=False)
    repeated = {"action": "append", "default": [], "metavar": "NAME|PATH"}
    serve.add_argument("--ensemble", **repeated, help=f"{ENSEMBLES}; if repeated, the page opens on the last")
    serve.add_argument("--encoder", **repeated, help="one more for the Similarity tab, offered first; may be repeated")
    serve.add_argument("--host", metavar="H", help="the address to listen on (default: 127.0.0.1)")
    serve.add_argument("--port", metavar="P", type=int, help="default: the first free one from 7860")
    serve.add_argument("--root-path", metavar="PATH", default="", help="where a reverse proxy offers the app")
    serve.set_defaults(run=_run)


def offered_ensembles(*given: str) -> list[EnsembleFile]:
    """The last that is given comes first, and the shipped ones last."""
    found = [find_ensemble(name) for name in dict.fromkeys([*given[-1:], *given, *SHIPPED])]
    return distinct_names([file for i, file in enumerate(found) if file not in found[:i]])


def offered_encoders(*given: str) -> list["EncoderOffer"]:
    """The host's own come first, each under its folder's name, with a number if that is taken."""
    from clinexplore.server.model_pool import ENCODERS, EncoderOffer

    shipped = {find_encoder(offer.name).model: offer for offer in ENCODERS}
    offers: dict[str, EncoderOffer] = {}
    for name in given:
        source = find_encoder(name)
        free = free_name(source.name, [offer.shown_name for offer in (*ENCODERS, *offers.values())])
        offers.setdefault(source.model, shipped.get(source.model) or EncoderOffer(source.model, free, free))
    return list((offers | shipped).values())


def _run(options: argparse.Namespace) -> None:
    from clinexplore.server.model_pool import ModelPool

    if options.port is not None and not 0 < options.port < 65536:
        raise InputError(f"The port must be between 1 and 65535, not {options.port}.")
    limits()  # a mistyped one is refused now, and not at a visitor's first note
    pool = ModelPool(offered_ensembles(*options.ensemble), offered_encoders(*options.encoder))
    exposure = Exposure.of(options.host, options.root_path)
    if exposure.warning:
        say(exposure.warning)
    try:
        _serve(pool, exposure, options.port)
    except SystemExit:
        _exit_at_once(0)
    except KeyboardInterrupt:  # while it was starting
        _exit_at_once(130)


def _serve(pool: "ModelPool", exposure: Exposure, port: int | None) -> None:
    from clinexplore.server.launch import limit_malloc_arenas
    from clinexplore.ui.note.state import precompute_examples
    from clinexplore.ui.page import running

    limit_malloc_arenas()
    _exit_on(*_STOPS)
    _load_hosts_own(pool)
    with running(pool, exposure, port, inbrowser=sys.stdout.isatty() and not exposure.is_proxied) as page:
        _exit_on(signal.SIGINT)
        print(f"clinexplore is running at {page.local_url} (Ctrl+C stops it)", file=sys.stderr, flush=True)
        Thread(target=precompute_examples, args=(pool,), daemon=True).start()
        _wait(page)


def _wait(page: "Blocks") -> None:
    """Gradio's own wait would swallow Ctrl-C, and return while a prediction still runs."""
    while page.is_running:
        time.sleep(0.1)


def _load_hosts_own(pool: "ModelPool") -> None:
    """So that the host hears of a model that cannot be used before a visitor does."""
    shipped = [find_ensemble(name).run for name in SHIPPED]
    for position, file in enumerate(pool.ensembles):
        if file.run not in shipped:
            pool.start_ensemble(position).result()
    for position, offer in enumerate(pool.encoders):
        if offer.alias:
            pool.start_encoder(position).result()


def _exit_on(*stops: int) -> None:
    """Through SystemExit, so that the server closes and the temporary folder is removed."""

    def stop(*_: object) -> NoReturn:
        for own in (signal.SIGINT, *_STOPS):
            signal.signal(own, signal.SIG_IGN)  # a second one would cut that short
        sys.exit()

    for own in stops:
        if signal.getsignal(own) != signal.SIG_IGN:  # as under nohup
            signal.signal(own, stop)


def _exit_at_once(code: int) -> NoReturn:
    """Python's own shutdown aborts if a thread is still inside torch, and a core dump would hold that thread's note."""
    os._exit(code)
