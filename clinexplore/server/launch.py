"""Start the server, with every Gradio default that would keep or expose a note switched off."""

import asyncio
import ctypes
import os
import platform
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from importlib.metadata import version
from itertools import count
from tempfile import TemporaryDirectory
from typing import Any

from starlette.middleware import Middleware

from clinexplore.errors import InputError
from clinexplore.limits import limits
from clinexplore.server.api import add_api
from clinexplore.server.exposure import Exposure
from clinexplore.server.gate import Gate
from clinexplore.server.gradio_internals import ForgetfulBlocks
from clinexplore.server.handlers import reported
from clinexplore.server.model_pool import ModelPool

_MOST_WAITING = 64
_CHECK_SECONDS = 60  # only a check that fails takes so long
_SWEEP_SECONDS = 0.5
_SWEEPS_PER_TRIM = 10
# On Linux, glibc would hold on to all the memory that a crowd of requests has freed.
_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_M_ARENA_MAX = -8


@contextmanager
def launched(
    build: Callable[[ForgetfulBlocks], None], pool: ModelPool, exposure: Exposure, port: int | None, **options: Any
) -> Iterator[ForgetfulBlocks]:
    """Serve the API, and the page that `build` fills. `options` go to Gradio's `launch`: a theme, styles, files."""
    with _private_folder():
        with ForgetfulBlocks(title="clinexplore") as page:
            build(page)
            add_api(page, pool)
        page.open_queue(_MOST_WAITING)
        try:
            page.launch(
                server_name=exposure.host,
                server_port=port,
                root_path=exposure.root_path,
                auth=exposure.login,
                share=False,
                quiet=True,
                prevent_thread_lock=True,
                max_file_size=limits().upload_mb * 1_000_000,
                run_history=False,
                enable_monitoring=False,
                ssr_mode=False,
                mcp_server=False,
                pwa=False,
                num_workers=0,  # they would serve files without passing the gate
                footer_links=[],
                _frontend=False,  # or Gradio gives up if a busy computer takes 3 s over the first page
                app_kwargs={"middleware": [Middleware(Gate, page=page)], "lifespan": lambda _: _sweeping(page)},
                **options,
            )
        except OSError:
            raise InputError(
                f"Cannot listen on {exposure.host}, port {port or '7860 and up'}: "
                "it is in use, or not this computer's address."
            ) from None
        try:
            _check_forgetting(page)
            yield page
        finally:
            page.close(verbose=False)


def _check_forgetting(page: ForgetfulBlocks) -> None:
    try:
        asyncio.run_coroutine_threadsafe(page.visit_and_leave(), page.loop).result(_CHECK_SECONDS)
    except Exception as error:
        raise InputError(
            f"With Gradio {version('gradio')}, the app cannot forget a test visitor's text ({type(error).__name__}), "
            "so it will not serve. Install the version of Gradio that clinexplore requires."
        ) from None


def limit_malloc_arenas() -> None:
    """Call it before any thread starts. Each would otherwise keep as much memory as its largest request took."""
    if _GLIBC:
        _GLIBC.mallopt(_M_ARENA_MAX, 1)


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
async def _sweeping(page: ForgetfulBlocks) -> AsyncIterator[None]:
    async def sweep() -> None:
        for number in count(1):
            await asyncio.sleep(_SWEEP_SECONDS)
            if _GLIBC and number % _SWEEPS_PER_TRIM == 0:
                _GLIBC.malloc_trim(0)
            try:
                page.sweep()
            except Exception as error:  # one failure must not end all forgetting
                reported(error)

    page.loop, task = asyncio.get_running_loop(), asyncio.create_task(sweep())
    yield
    task.cancel()
