"""Read a JSON file in which a model of this project describes itself."""

import json
from collections.abc import Collection
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from clinexplore.errors import ModelError, invalid_fields

Stored = TypeVar("Stored", bound=BaseModel)


def read_stored(path: Path, kind: type[Stored], noun: str, formats: Collection[int]) -> Stored:
    fields = json.loads(path.read_bytes())
    if fields.get("format", 1) not in formats:
        raise ModelError(f"its {noun} format is {fields['format']}, which needs a newer clinexplore.")
    try:
        return kind.model_validate(fields)
    except ValidationError as error:
        raise ModelError(f"its {path.name} is not valid: {invalid_fields(error)}") from None
