"""Start the server, with every Gradio default that would keep or expose a note switched off."""

import asyncio
import os
import signal
import sys
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from itertools import count
from tempfile import TemporaryDirectory
from threading import Thread

from gradio.routes import App
from starlette.middleware import Middleware

from clinexplore.errors import InputError
from clinexplore.limits import limits
from clinexplore.outcomes.ensemble_file import EnsembleFile
from clinexplore.server.exposure import Exposure
from clinexplore.server.gate import Gate
from clinexplore.server.gradio_internals import ForgetfulBlocks
from clinexplore.server.handlers import reported
from clinexplore.server.heap import return_free_memory, share_one_heap
from clinexplore.server.model_pool import ModelPool
from clinexplore.ui.note.examples import precompute_examples
from clinexplore.ui.page import build_page
from clinexplore.ui.scripts import FOLDER, script
from clinexplore.ui.similarity.tab import PLOTLY_JS
from clinexplore.ui.theme import theme
from clinexplore.views.document import STYLE_SHEETS

_SWEEP_SECONDS = 0.5
_SWEEPS_A_TRIM = 10


def serve(ensembles: list[EnsembleFile], host: str | None, port: int | None, root_path: str, wait: bool) -> None:
    """Run until interrupted. With `wait`, the host hears of a model that cannot be used before a visitor does."""
    share_one_heap()
    pool = ModelPool(ensembles)
    if wait:
        pool.start_ensemble(0).result()
    for stop in (signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
        if signal.getsignal(stop) != signal.SIG_IGN:  # as under nohup
            signal.signal(stop, lambda *_: sys.exit(0))  # so that the temporary folder is removed
    with running(pool, host, port, sys.stdout.isatty() and not root_path, root_path) as page:
        print(f"clinexplore is running at {page.local_url} (Ctrl+C stops it)", file=sys.stderr, flush=True)
        Thread(target=precompute_examples, args=(pool,), daemon=True).start()
        page.block_thread()


@contextmanager
def running(
    pool: ModelPool, host: str | None, port: int | None, open_browser: bool = False, root_path: str = ""
) -> Iterator[ForgetfulBlocks]:
    exposure = Exposure.of(host, root_path)
    with _private_folder():
        page = build_page(pool, exposure)
        try:
            page.launch(
                server_name=exposure.host,
                server_port=port,
                root_path=exposure.root_path,
                auth=exposure.login,
                share=False,
                inbrowser=open_browser,
                quiet=True,
                prevent_thread_lock=True,
                theme=theme(),
                css_paths=STYLE_SHEETS,
                head=f"<script>{script('figures.js')}</script>",
                favicon_path=FOLDER / "favicon.svg",
                allowed_paths=[str(PLOTLY_JS)],
                max_file_size=limits().upload_mb * 1_000_000,
                run_history=False,
                enable_monitoring=False,
                ssr_mode=False,
                mcp_server=False,
                pwa=False,
                num_workers=0,  # they would serve files from behind the gate's back
                footer_links=[],
                app_kwargs={"middleware": [Middleware(Gate, page=page)], "lifespan": _sweeping},
            )
        except OSError:
            raise InputError(
                f"Cannot listen on {exposure.host}, port {port or '7860 and up'}: "
                "it is in use, or not this computer's address."
            ) from None
        try:
            yield page
        finally:
            page.close(verbose=False)


@contextmanager
def _private_folder() -> Iterator[None]:
    earlier = os.environ.get("GRADIO_TEMP_DIR", "")
    with TemporaryDirectory(prefix="clinexplore-", ignore_cleanup_errors=True) as folder:
        os.environ["GRADIO_TEMP_DIR"] = folder
        try:
            yield
        finally:
            os.environ["GRADIO_TEMP_DIR"] = earlier


@asynccontextmanager
async def _sweeping(app: App) -> AsyncIterator[None]:
    async def sweep(page: ForgetfulBlocks) -> None:
        for number in count(1):
            await asyncio.sleep(_SWEEP_SECONDS)
            if number % _SWEEPS_A_TRIM == 0:
                return_free_memory()
            try:
                page.sweep()
            except Exception as error:  # one failure must not end all forgetting
                reported(error)

    page = app.get_blocks()
    assert isinstance(page, ForgetfulBlocks)
    task = asyncio.create_task(sweep(page))
    yield
    task.cancel()
