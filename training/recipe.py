"""Read a recipe: one small TOML file that fixes an experiment, perhaps on top of another, with overrides."""

import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from clinexplore.errors import InputError, invalid_fields
from clinexplore.files import read_text

RECIPES = Path(__file__).parent / "recipes"
_RENAMED = {"anchors_a_pass": "anchors_per_pass"}  # older recipes and stored runs have the first

Schema = TypeVar("Schema", bound=BaseModel)


def read_recipe(path: Path, schema: type[Schema], overrides: Sequence[str] = ()) -> Schema:
    """`path` may also name a file of training/recipes. An override reads `table.key=value`; lists count from 1."""
    shipped = RECIPES / f"{path}.toml"
    settings = _settings(shipped if shipped.is_file() and not path.is_file() else path, ())
    for override in overrides:
        _override(settings, override)
    try:
        return schema.model_validate(settings)
    except ValidationError as error:
        raise InputError(f"The recipe {path} is not valid: {invalid_fields(error)}") from None


def _settings(path: Path, children: tuple[Path, ...]) -> dict[str, Any]:
    if path.resolve() in children:
        raise InputError(f"The recipe {path} extends itself.")
    try:
        settings = _with_new_names(tomllib.loads(read_text(path)))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"The recipe {path} is not valid TOML: {error}") from None
    if (parent := settings.pop("extends", None)) is None:
        return settings
    beside, shipped = path.parent / str(parent), RECIPES / f"{parent}.toml"
    return merged(_settings(shipped if shipped.is_file() else beside, (*children, path.resolve())), settings)


def _with_new_names(table: dict[str, Any]) -> dict[str, Any]:
    return {_RENAMED.get(key, key): _with_new_names(v) if isinstance(v, dict) else v for key, v in table.items()}


def merged(parent: dict[str, Any], child: dict[str, Any]) -> dict[str, Any]:
    """Tables merge key by key. Any other value, a list too, is replaced whole."""
    tables = {key for key, value in child.items() if isinstance(value, dict) and isinstance(parent.get(key), dict)}
    return parent | child | {key: merged(parent[key], child[key]) for key in tables}


def _override(settings: dict[str, Any], override: str) -> None:
    name, equals, text = (part.strip() for part in override.partition("="))
    if not (name and equals):
        raise InputError(f"The override {override!r} is not of the form key=value.")
    try:
        value = tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        value = text  # a shell has eaten the quotes
    *path, last = (_RENAMED.get(key, key) for key in name.split("."))
    if path == ["each_member"]:  # in a file, a member's own key wins; an override would then do nothing
        for members in (settings.get("members"), settings.get("more_members")):
            for member in members if isinstance(members, list) else ():
                if isinstance(member, dict):
                    member.pop(last, None)
    table: Any = settings
    for key in path:
        place = _place(table, key, name)
        table = table.setdefault(place, {}) if isinstance(table, dict) else table[place]
    table[_place(table, last, name)] = value


def _place(table: Any, key: str, name: str) -> str | int:
    if isinstance(table, dict):
        return key
    if isinstance(table, list) and key.isdecimal() and 1 <= int(key) <= len(table):
        return int(key) - 1
    raise InputError(f"The override of {name} names nothing in the recipe at {key!r}. Lists count from 1.")
