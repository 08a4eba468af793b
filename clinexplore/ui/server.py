"""Start the server, with every Gradio default that would keep or expose a note switched off."""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory

import gradio as gr
from starlette.datastructures import MutableHeaders
from starlette.middleware import Middleware
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from clinexplore.errors import InputError
from clinexplore.files import MAX_BYTES
from clinexplore.outcomes.ensemble_file import SHIPPED, find_ensemble
from clinexplore.ui.handlers import STATIC
from clinexplore.ui.page import build_page
from clinexplore.ui.shelf import Shelf
from clinexplore.ui.similarity_tab import PLOTLY_JS
from clinexplore.ui.theme import theme

LOOPBACK = ("127.0.0.1", "localhost", "::1", "[::1]")
_POLICY = (
    "default-src 'self'; script-src 'self' 'unsafe-inline' 'unsafe-eval'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data: blob:; font-src 'self' data:; form-action 'self'"
)


def serve(ensemble: str = "open", host: str | None = None, port: int | None = None) -> None:
    """Run until interrupted."""
    if port is not None and not 0 < port < 65536:
        raise InputError(f"The port must be between 1 and 65535, not {port}.")
    names = [ensemble, *(name for name in SHIPPED if name != ensemble)]
    shelf = Shelf([find_ensemble(name) for name in names])
    if ensemble not in SHIPPED:
        shelf.start(0).result()  # the host should hear of a model that cannot be used, before a visitor does
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # so that the temporary folder is removed
    with running(shelf, host, port, open_browser=sys.stdout.isatty()) as page:
        print(f"clinexplore is running at {page.local_url} (Ctrl+C stops it)", file=sys.stderr, flush=True)
        shelf.start(0)
        page.block_thread()


@contextmanager
def running(shelf: Shelf, host: str | None, port: int | None, open_browser: bool = False) -> Iterator[gr.Blocks]:
    on_space = "SPACE_ID" in os.environ
    host = host or (None if on_space else LOOPBACK[0])  # a Space sets its own address
    if on_space:
        whereabouts = "This is a public demo: do not paste real patient data."
    elif host in LOOPBACK:
        whereabouts = "Your text stays on this computer, and is not saved."
    else:
        whereabouts = "Your text goes to the server that hosts this page, and is not saved."
    with TemporaryDirectory(prefix="clinexplore-") as private:
        os.environ["GRADIO_TEMP_DIR"] = private
        page = build_page(shelf, whereabouts)
        try:
            page.launch(
                server_name=host,
                server_port=port,
                share=False,
                inbrowser=open_browser,
                quiet=True,
                prevent_thread_lock=True,
                theme=theme(),
                css_paths=sorted(STATIC.glob("*.css")),
                head=f"<script>{(STATIC / 'figures.js').read_text(encoding='utf-8')}</script>",
                favicon_path=STATIC / "favicon.svg",
                allowed_paths=[str(PLOTLY_JS)],
                max_file_size=MAX_BYTES,
                run_history=False,
                enable_monitoring=False,
                ssr_mode=False,
                mcp_server=False,
                footer_links=[],
                app_kwargs={"middleware": [Middleware(_guard)]},
            )
        except OSError:
            raise InputError(
                f"Cannot listen on {host}, port {port or '7860 and up'}: it is in use, or not this computer's address."
            ) from None
        try:
            yield page
        finally:
            page.close(verbose=False)


def _guard(app: ASGIApp) -> ASGIApp:
    """Refuse deep links, which write a visitor's inputs to disk, and forbid the page to contact any other host."""

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["content-security-policy"] = _POLICY
            await send(message)

        refused = scope["type"] == "http" and "/gradio_api/deep_link" in scope["path"]
        await (Response(status_code=404) if refused else app)(scope, receive, send_with_policy)

    return guarded
