"""Upload a staged folder to a Space, as one commit."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi, SpaceHardware, get_token

from clinexplore.errors import InputError, first_line
from clinexplore.server.space.models import HOSTS_OWN

_OURS = ("clinexplore/", "assets/", f"{HOSTS_OWN}/")  # what an earlier upload left in these is removed


@dataclass(frozen=True)
class Destination:
    name: str
    is_public: bool
    token: str = field(repr=False)

    @classmethod
    def of(cls, name: str, is_public: bool) -> "Destination":
        if not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name, re.ASCII):
            raise InputError("--name must be OWNER/SPACE.")
        if not (token := get_token()):
            raise InputError(
                "An upload needs a Hugging Face token that may write: set HF_TOKEN, or run `hf auth login`."
            )
        return cls(name, is_public, token)

    @property
    def visibility(self) -> str:
        return "public" if self.is_public else "private"

    def upload(self, folder: Path, files: list[str], zero_gpu: bool) -> str:
        """Returns the Space's address. One that exists already keeps its hardware."""
        hub = HfApi(token=self.token)
        try:
            url = hub.create_repo(
                self.name,
                repo_type="space",
                space_sdk="gradio",
                space_hardware=SpaceHardware.ZERO_A10G if zero_gpu else None,
                private=not self.is_public,
                exist_ok=True,
            )
            space = hub.space_info(self.name)
            if bool(space.private) == self.is_public:
                raise InputError(
                    f"{self.name} exists and is not {self.visibility}, so nothing was uploaded. "
                    f"Change that in its settings, or {'drop' if self.is_public else 'add'} --public."
                )
            stale = {file.rfilename for file in space.siblings or [] if file.rfilename.startswith(_OURS)} - set(files)
            additions = [CommitOperationAdd(name, folder / name) for name in files]
            removals = [CommitOperationDelete(name) for name in sorted(stale)]
            hub.create_commit(
                self.name, [*removals, *additions], commit_message="Upload clinexplore", repo_type="space"
            )
        except InputError:
            raise
        except Exception as error:
            raise InputError(f"The upload to {self.name} failed: {_cause(error, zero_gpu)}") from None
        return url


def _cause(error: Exception, zero_gpu: bool) -> str:
    """With the hub's own explanation, which the library puts below the first line."""
    status = getattr(getattr(error, "response", None), "status_code", None)
    if status == 402:
        advice = "" if zero_gpu else " A free account can host it on ZeroGPU: add --zero-gpu."
        cause = f"this Space needs a paid plan (HTTP 402).{advice}"
    else:
        cause = f"the token may not write there (HTTP {status})." if status in (401, 403) else first_line(error)
    said = " ".join((getattr(error, "server_message", None) or "").split())[:400]
    return f"{cause} The hub says: {said}" if said and said not in cause else cause
