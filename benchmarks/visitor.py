"""A visitor to a running page, who sends the requests that a browser or a script would."""

import json
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any
from uuid import uuid4

import httpx


class Refused(Exception):
    pass


class Visitor:
    def __init__(self, http: httpx.Client, config: dict[str, Any]) -> None:
        self.http, self.session, self.events = http, uuid4().hex, config["dependencies"]
        self.components = {component["id"]: component["props"] for component in config["components"]}

    @contextmanager
    def on_the_page(self) -> Iterator["Visitor"]:
        with self.http.stream("GET", f"gradio_api/heartbeat/{self.session}"):
            yield self

    def call(self, route: str, *arguments: object) -> Any:
        """One of the named routes."""
        *_, last = self._messages(self._route(route), list(arguments))
        return last["output"]["data"][0]

    @contextmanager
    def waiting_for(self, route: str, *arguments: object) -> Iterator[None]:
        """Call a named route, and leave without its answer when the block ends."""
        with self._stream(self._route(route), list(arguments)):
            yield

    def use(self, name: str, typed: dict[str, object]) -> Iterator[dict[str, Any]]:
        """The button of this name, and what follows from it. Inputs that `typed` does not name keep their defaults."""
        waiting = [e for e in self.events if any(self._name(target) == name for target, _ in e["targets"])]
        for event in waiting:
            data = [typed.get(self._name(own), self.components[own].get("value")) for own in event["inputs"]]
            yield from self._messages(event, data)
            waiting += [later for later in self.events if later["trigger_after"] == event["id"]]

    def upload(self, name: str, content: bytes) -> dict[str, object]:
        (path,) = _accepted(self.http.post("gradio_api/upload", files={"files": (name, content)})).json()
        return {"path": path, "meta": {"_type": "gradio.FileData"}}

    def _name(self, component: int | None) -> str:
        own = self.components.get(component, {})
        return str(own.get("label") or own.get("value"))

    def _route(self, name: str) -> dict[str, Any]:
        return next(event for event in self.events if event["api_name"] == name)

    def _stream(self, event: dict[str, Any], data: list[object]) -> AbstractContextManager[httpx.Response]:
        session = {"session_hash": self.session}
        _accepted(self.http.post("gradio_api/queue/join", json={"fn_index": event["id"], "data": data} | session))
        return self.http.stream("GET", "gradio_api/queue/data", params=session)

    def _messages(self, event: dict[str, Any], data: list[object]) -> Iterator[dict[str, Any]]:
        with self._stream(event, data) as stream:
            for message in (json.loads(line.removeprefix("data:")) for line in stream.iter_lines() if line):
                if message.get("success") is False:
                    raise Refused(message["output"]["error"])
                if "output" in message:
                    yield message


def _accepted(response: httpx.Response) -> httpx.Response:
    if response.is_error:
        raise Refused(f"{response.status_code}: {response.text}")
    return response
