"""A grid: a recipe with rows, each of which picks members and changes some settings."""

from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from clinexplore.errors import InputError, invalid_fields
from clinexplore.outcomes.ensemble_file import TomlTable
from clinexplore.outcomes.tasks import Task
from training.outcomes.recipe import FOLDER_NAME, Recipe
from training.recipe import merged

TFIDF = "tfidf"  # the row that every report has


class GridRow(TomlTable):
    title: str
    members: list[str] = Field(min_length=1)
    set: dict[str, Any] = Field(default_factory=dict)  # recipe settings
    against: tuple[str, ...] = ()  # the rows that it is compared with
    paper: dict[Task, float] = Field(default_factory=dict)  # the paper's AUROC, in per cent
    on_request: bool = False  # run only if --rows names it


class Grid(BaseModel):
    """Every other key is a recipe's."""

    model_config = ConfigDict(extra="allow", frozen=True)

    name: str
    headline: str  # the row to serve
    members: list[dict[str, Any]]
    more_members: list[dict[str, Any]] = []
    rows: dict[Annotated[str, Field(pattern=FOLDER_NAME)], GridRow]

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if TFIDF in self.rows:
            raise ValueError(f"no row can be called {TFIDF!r}, which is the baseline's name")
        for name in (self.headline, *(other for row in self.rows.values() for other in row.against)):
            if name not in self.rows:
                raise ValueError(f"there is no row {name!r}")
        for name, row in self.rows.items():
            if unknown := [member for member in row.members if member not in self._members]:
                raise ValueError(f"the row {name!r} has the unknown member {unknown[0]!r}")
        return self

    @property
    def _members(self) -> dict[str, dict[str, Any]]:
        return {str(member.get("name")): member for member in (*self.members, *self.more_members)}

    def recipe(self, name: str, seed: int | None = None) -> Recipe:
        row = self.rows[name]
        own = {"name": f"{self.name}-{name}", "members": [self._members[member] for member in row.members]}
        settings = merged((self.model_extra or {}) | own, row.set) | ({} if seed is None else {"seed": seed})
        try:
            return Recipe.model_validate(settings)
        except ValidationError as error:
            raise InputError(f"The recipe of the row {name} is not valid: {invalid_fields(error)}") from None
