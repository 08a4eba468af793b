"""Who can reach the server, and so what the host and the visitors are told."""

import os
import re
from dataclasses import dataclass, field
from ipaddress import ip_address

from clinexplore.errors import InputError
from clinexplore.limits import on_space

_LOOPBACK = "127.0.0.1"


@dataclass(frozen=True)
class Exposure:
    host: str
    root_path: str
    is_proxied: bool
    login: tuple[str, str] | None = field(repr=False)

    @classmethod
    def of(cls, host: str | None, root_path: str = "") -> "Exposure":
        if root_path and not re.fullmatch(r"/[\w./~-]*", root_path):
            raise InputError("--root-path must be the path at which the proxy offers the app, such as /clinexplore.")
        password = os.environ.get("CLINEXPLORE_PASSWORD")
        if password == "":  # most likely a variable that was never filled in
            raise InputError("CLINEXPLORE_PASSWORD is empty. Give it a password, or unset it to have no login.")
        login = (os.environ.get("CLINEXPLORE_USER", "").strip() or "clinexplore", password) if password else None
        own = os.environ.get("GRADIO_SERVER_NAME") if on_space() else None  # a Space sets its own address
        return cls(host or own or _LOOPBACK, root_path.rstrip("/"), bool(root_path), login)

    @property
    def is_loopback(self) -> bool:
        try:
            return ip_address(self.host.strip("[]")).is_loopback
        except ValueError:
            return self.host.lower() == "localhost"

    @property
    def is_local(self) -> bool:
        """Whether the visitor is the host."""
        return self.is_loopback and not (self.is_proxied or self.login or on_space())

    @property
    def privacy_notice(self) -> str:
        if on_space():
            return "This is a public demo: do not paste real patient data."
        if self.is_local:
            return "Your text stays on this computer, and is not saved."
        return "Your text goes to the server that hosts this page, and is not saved."

    @property
    def warning(self) -> str | None:
        if self.is_loopback or self.login or on_space():
            return None
        return (
            f"warning: there is no login, so anyone who can reach {self.host} can use this server, and notes travel "
            "to it unencrypted. Set CLINEXPLORE_PASSWORD, and put it behind a proxy that has TLS."
        )
