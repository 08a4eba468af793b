"""All that touches Gradio's internals, most of it to make Gradio let go of a visitor's notes.

None of it is promised by Gradio, so pyproject.toml pins the minor version, and tests search the live objects.
"""

import asyncio
import gc
import sys
from collections import Counter
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path
from secrets import token_hex
from typing import Any

import gradio as gr
from gradio import http_server
from gradio.context import LocalContext
from gradio.data_classes import PredictBodyInternal
from gradio.route_utils import upload_fn
from gradio.utils import get_upload_folder
from gradio_client.utils import is_file_obj, traverse
from starlette.requests import Request

from clinexplore.errors import InputError
from clinexplore.outcomes.work import Returned
from clinexplore.server.handlers import EVENT, LONG_EVENT, reported
from clinexplore.server.uploads import Uploads

# For an API result that was never fetched, and for a page that goes on after losing its connection.
UNATTENDED = timedelta(minutes=5)
MOST_LONG_JOBS_WAITING = 8
CURRENT_REQUEST = LocalContext.request  # a context variable, which is set while a handler runs

# On a Space, Gradio would open a second port, which takes new code for the running app without passing the gate.
http_server.watchfn_spaces = lambda reloader: None


class ForgetfulBlocks(gr.Blocks):
    """Gradio would keep a closed page's last note and results until 10,000 newer visitors came."""

    loop: asyncio.AbstractEventLoop  # the server's, once it runs

    def __init__(self, title: str) -> None:
        super().__init__(title=title, analytics_enabled=False)
        self.uploads = Uploads(Path(get_upload_folder()))
        self._connected: Counter[str] = Counter()
        self._left: set[str] = set()
        self._has_garbage = False

    def open_queue(self, most_waiting: int) -> None:
        """The queue's idle loops hold on to the last event that they saw, so a finished one is emptied."""

        def echo(text: str) -> Iterator[tuple[str, str]]:
            yield text, text

        with self:
            box = gr.Textbox(visible=False)
            self._echo = box.submit(echo, box, [box, gr.State()], **EVENT)["id"]
        self.queue(max_size=most_waiting, api_open=False)
        process = self._queue.process_events

        async def process_and_empty(events: list[Any], *arguments: Any) -> None:
            try:
                await process(events, *arguments)
            finally:
                for event in events:
                    event.data = event.request = None

        self._queue.process_events = process_and_empty  # type: ignore[assignment]

    def add_routes(self, descriptions: dict[Callable[..., Any], str]) -> None:
        """Offer each function under its own name, in the queue of the page's events."""
        for event in self.fns.values():  # Gradio names the page's own events after their handlers
            if event.api_name in [route.__name__ for route in descriptions]:
                event.api_name = f"page_{event.api_name}"
        queue = {setting: EVENT[setting] for setting in ("concurrency_id", "concurrency_limit")}
        for route, description in descriptions.items():
            gr.api(route, api_name=route.__name__, api_description=description, **queue)

    async def preprocess_data(self, block_fn: Any, inputs: list[Any], *others: Any, **options: Any) -> list[Any]:
        """Gradio would fail if a route's optional argument were left out, and fetch any that looks like a file."""
        if block_fn.api_visibility != "public":
            return await super().preprocess_data(block_fn, inputs, *others, **options)
        defaults = [argument.value for argument in block_fn.inputs]
        if len(inputs) > len(defaults):
            raise InputError(f"/{block_fn.api_name} takes at most {len(defaults)} arguments.")
        return [*inputs, *defaults[len(inputs) :]]

    def attended(self, work: Generator[Any, None, Returned]) -> Returned:
        """Take a route's steps while its caller is there. Gradio does the like only for a handler that yields."""
        event = self._queue.event_ids_to_events.get(LocalContext.event_id.get() or "")
        while event and event.alive:
            try:
                next(work)
            except StopIteration as finished:
                return finished.value
        raise InputError("The call was cancelled.")

    async def is_logged_in(self, request: Request) -> bool:
        return await request.app.is_authenticated(request)

    def sign_out(self, request: Request) -> None:
        """The login is in either of Gradio's two cookies, depending on TLS."""
        for token in request.cookies.values():
            request.app.tokens.pop(token, None)

    async def receive_upload(self, request: Request, most_bytes: int) -> list[str]:
        async def save(folder: Path) -> list[str]:
            return (await upload_fn(request, str(folder), most_bytes, None))[0]

        return await self.uploads.receive(save)

    @contextmanager
    def connected(self, session: str) -> Iterator[None]:
        """Lasts as long as the connection that every open page holds."""
        self._connected[session] += 1
        try:
            yield
        finally:
            self._connected -= Counter([session])
            self._left.add(session)

    async def process_api(self, block_fn: Any, inputs: list[Any], *arguments: Any, **options: Any) -> dict[str, Any]:
        """One step of an event. Gradio would print a failure's message, and its own messages quote the input."""
        try:
            return await super().process_api(block_fn, inputs, *arguments, **options)
        except Exception as error:
            traverse(inputs, lambda file: self.uploads.discard([file["path"]]), is_file_obj)
            if isinstance(error, gr.Error) and not error.print_exception:
                raise
            raise gr.Error(reported(error), print_exception=False) from None
        finally:
            for names in self.temp_file_sets:
                names.clear()
            if getattr(block_fn, "api_visibility", None) == "public" and (state := options.get("state")):
                state.config_values.clear()  # a script may stay connected long after its call

    def has_room_for(self, fn_index: Any) -> bool:
        handler = self.fns.get(fn_index)
        is_long = handler and handler.concurrency_id == LONG_EVENT["concurrency_id"]
        return not is_long or self.has_room_for_a_long_job()

    def check_room_for_a_long_job(self) -> None:
        if not self.has_room_for_a_long_job():
            raise InputError("The app is busy: too many long jobs are waiting. Try again in a few minutes.")

    def has_room_for_a_long_job(self) -> bool:
        lane = self._queue.event_queue_per_concurrency_id.get(LONG_EVENT["concurrency_id"])
        return len(lane.queue if lane else ()) < MOST_LONG_JOBS_WAITING

    def sweep(self) -> None:
        """Drop all that is held for those who have gone. Work that is still running would put it back, so it waits."""
        holder, queue = self.state_holder, self._queue
        stores: list[Any] = [
            holder.session_data,
            holder.time_last_used,
            queue.pending_messages_per_session,
            queue.pending_event_ids_session,
            self.pending_diff_streams,
        ]
        active = {*self._connected, *(event.session_hash for event in queue.event_ids_to_events.values())}
        for session in self._left.union(*stores) - active:
            if session in self._left or not self._may_return(session):
                self._left.discard(session)
                self._has_garbage = True
                if state := holder.session_data.get(session):  # it lies in a cycle, which Python is slow to collect
                    state.config_values.clear()
                    state.state_data.clear()
                for store in stores:
                    store.pop(session, None)
        queue.event_analytics.clear()  # nothing reads it, and Gradio goes through it after every event
        self.uploads.sweep(active.union(holder.session_data))
        # A finished event's frames can lie in a cycle with its text. A busy process collects cycles; an idle one never.
        if self._has_garbage and not queue.event_ids_to_events:
            self._has_garbage = False
            gc.collect()

    async def visit_and_leave(self) -> None:
        """Send a text through the queue, into a component and a state, then leave. Ends when nothing refers to it."""
        text, session = token_hex(), token_hex()
        unheld = sys.getrefcount(text)
        scope = {"type": "http", "path": "/gradio_api/queue/join", "headers": [], "server": ("localhost", 80)}
        with self.connected(session):
            body = PredictBodyInternal(data=[text], fn_index=self._echo, session_hash=session)
            await self._queue.push(body, Request(scope), None)
            del body
            while session in (event.session_hash for event in self._queue.event_ids_to_events.values()):
                await asyncio.sleep(0.01)
            if text not in self.state_holder[session].state_data.values():
                raise LookupError
        while sys.getrefcount(text) > unheld:
            await asyncio.sleep(0.01)
            self._left.add(session)  # again, in case a worker thread had not yet let go
            self.sweep()

    def _may_return(self, session: str) -> bool:
        state = self.state_holder.session_data.get(session)
        awaited = self._queue.pending_event_ids_session.get(session) or (state and state.state_data)
        return (
            bool(awaited) and datetime.now() - self.state_holder.time_last_used.get(session, datetime.min) < UNATTENDED
        )
