"""Every request passes here before Gradio sees it. Only the routes that the page and the API use are open."""

import json
import re
from typing import Any

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, PlainTextResponse, RedirectResponse
from starlette.routing import get_route_path
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from clinexplore.errors import InputError, shortage
from clinexplore.limits import limits
from clinexplore.server.gradio_internals import ForgetfulBlocks
from clinexplore.server.handlers import reported

_POLICY = (
    "default-src 'self'; script-src 'self' 'unsafe-inline' 'unsafe-eval'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data: blob:; font-src 'self' data:; form-action 'self'"
)
_BEFORE_LOGIN = re.compile(
    r"/(?:|health|login/?|logout|theme\.css|favicon\.ico|robots\.txt|manifest\.json|(?:assets|static|svelte)/.+"
    r"|gradio_api/startup-events)"
)
# Among those left out: deep links write a visitor's inputs to disk, and the file route serves uploads and fetches URLs.
_AFTER_LOGIN = re.compile(
    r"/config/?|/gradio_api/(?:info/?|openapi\.json|app_id|login_check|upload|queue/(?:join|data|status)|cancel|reset"
    r"|(?:heartbeat|call|run|api)/.+)"
)
_HEARTBEAT, _UPLOAD, _FILE = "/gradio_api/heartbeat/", "/gradio_api/upload", "/gradio_api/file="
_BYTES_PER_CHARACTER = 40  # of the longest note: an event may carry five, and JSON can spend six bytes on a character
_ENVELOPE = 100_000  # bytes


class Gate:
    def __init__(self, app: ASGIApp, page: ForgetfulBlocks) -> None:
        self.app, self.page = app, page

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        path, status, files = get_route_path(scope), None, list[str]()

        async def reply(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, headers = message["status"], MutableHeaders(scope=message)
                headers["content-security-policy"] = _POLICY
                if path.startswith("/gradio_api/") and not path.startswith(_FILE):
                    headers["cache-control"] = "no-store"  # results stay out of the browser's cache, and a proxy's
                    headers["x-accel-buffering"] = "no"
            await send(message)

        try:
            await self._admit(path, Request(scope, receive), reply, files)
        except ClientDisconnect:
            pass
        except Exception as error:
            code, words = _refusal(error)
            if status is None:  # the page shows an upload's refusal as it comes, and an event's `detail`
                response = PlainTextResponse(words, code) if path == _UPLOAD else JSONResponse({"detail": words}, code)
                await response(scope, receive, reply)
        finally:
            if status != 200:
                self.page.uploads.discard(files)
        return None

    async def _admit(self, path: str, request: Request, reply: Send, files: list[str]) -> None:
        """`files` receives the uploads that the request may use."""
        scope, receive = request.scope, request.receive
        if not _BEFORE_LOGIN.fullmatch(path):
            if not (_AFTER_LOGIN.fullmatch(path) or path in (_FILE + own for own in self.page.allowed_paths)):
                raise HTTPException(404)
            if not await self.page.is_logged_in(request):
                raise HTTPException(401, "Log in first.")
        if path == "/health":
            await PlainTextResponse("ok")(scope, receive, reply)
        elif path == "/logout":  # every visitor has the same user name, and Gradio would sign out all who have it
            self.page.sign_out(request)
            await RedirectResponse("./", 302)(scope, receive, reply)
        elif path.startswith(_HEARTBEAT):
            with self.page.connected(path.removeprefix(_HEARTBEAT)):
                await self.app(scope, receive, reply)
        elif request.method != "POST":
            await self.app(scope, receive, reply)
        elif path == _UPLOAD:
            most = limits().upload_mb * 1_000_000
            capped = _capped(request, most, _too_large())
            await JSONResponse(await self.page.receive_upload(capped, most))(scope, receive, reply)
        else:
            refusal = f"The request is too large: the limit for a note is {limits().characters:,} characters."
            body = await _capped(request, limits().characters * _BYTES_PER_CHARACTER, refusal).body()
            if not path.startswith("/login"):
                self._check_event(body, files)
            await self.app(scope, _replayed(body, receive), reply)

    def _check_event(self, body: bytes, files: list[str]) -> None:
        named = []

        def note_file(fields: dict[str, Any]) -> dict[str, Any]:
            if isinstance(fields.get("path"), str):
                named.append(fields["path"])
            return fields

        try:
            event = json.loads(body, object_hook=note_file)
            session, has_room = str(event.get("session_hash")), self.page.has_room_for(event.get("fn_index"))
        except (ValueError, AttributeError, TypeError, RecursionError):
            raise InputError("The request must be a JSON object.") from None
        self.page.uploads.claim(named, session)
        files += named
        if "data" in event and not has_room:
            raise HTTPException(503, "Queue is full: too many long jobs are waiting.")


def _capped(request: Request, most_bytes: int, refusal: str) -> Request:
    """The same request, refused as soon as it announces or sends too much."""
    left = most_bytes + _ENVELOPE
    if int(request.headers.get("content-length", 0)) > left:
        raise HTTPException(413, refusal)

    async def receive() -> Message:
        nonlocal left
        message = await request.receive()
        left -= len(message.get("body", b""))
        if left < 0:
            raise HTTPException(413, refusal)
        return message

    return Request(request.scope, receive)


def _replayed(body: bytes, receive: Receive) -> Receive:
    unread = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay


def _too_large() -> str:
    return f"The file is larger than the limit of {limits().upload_mb:,} MB."


def _refusal(error: Exception) -> tuple[int, str]:
    if isinstance(error, HTTPException):
        return error.status_code, error.detail
    if isinstance(error, MultiPartException):
        return (413, _too_large()) if "File size" in error.message else (400, "The upload is not a whole file.")
    return 400 if isinstance(error, InputError) else 507 if shortage(error) else 500, reported(error)
