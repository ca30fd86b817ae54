"""Every parameter of the notebooks, the command line and the studies, checked in one place."""

import json
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    field_validator,
)

from recfolio.errors import RecfolioError, unknown


def _as_list(value: Any) -> Any:
    """Command lines pass a list as text: ``a,b``, ``[a, b]`` or JSON."""
    if not isinstance(value, str):
        return list(value) if isinstance(value, list | tuple | range) else [value]
    if not value.strip():
        return []
    if "," in value and len(value) < 250 and Path(value).is_file():
        return [value]
    if value.startswith("[") and value.endswith("]"):
        try:
            return json.loads(value)
        except ValueError:
            value = value[1:-1]
    return [part.strip(" '\"") for part in value.split(",") if part.strip()]


def _as_text(value: Any) -> Any:
    return str(value) if isinstance(value, Path) or type(value) is int else value


Text = Annotated[str, BeforeValidator(_as_text)]
Count = Annotated[int, Field(ge=1, le=1_000_000)]
Listed = BeforeValidator(_as_list)


class Settings(BaseModel):
    """The parameters, as described in docs/parameters.md. None means "as the study has it"."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    data: Annotated[tuple[Text, ...], Listed] = ()
    out: Text | None = None
    seed: int = Field(0, ge=0, le=2**31 - 1)
    n: int = Field(10, ge=1, le=1000)

    user_column: Text | None = None
    item_column: Text | None = None
    rating_column: Text | None = None
    time_column: Text | None = None
    date_format: str | None = None
    feedback: Literal["stars", "counts", "likes"] | None = None
    items_file: Text | None = None

    protocol: Literal["as_run", "as_written"] | None = None
    min_rating: float | None = None
    min_user_items: Count | None = None
    min_item_users: Count | None = None
    split: Literal["random", "per_user", "time"] = "random"
    test_fraction: float = Field(0.2, gt=0, lt=1)
    test_items: Count = 10

    algorithms: Annotated[tuple[Any, ...], Listed, Field(min_length=1)] = (
        "popular",
        "uknn",
        "iknn",
        "wmf",
    )
    extra_algorithms: Annotated[tuple[Any, ...], Listed] = ()
    tune: bool | None = None
    folds: int = Field(5, ge=2, le=100)
    uknn_k: Count | None = None
    iknn_k: Count | None = None
    wmf_factors: int | None = Field(None, ge=1, le=2048)
    wmf_iterations: int | None = Field(None, ge=1, le=10_000)
    k_values: Annotated[tuple[Count, ...], Listed, Field(min_length=1)] = tuple(range(10, 201, 10))
    splits: int = Field(10, ge=2, le=1000)

    user: Text | None = None
    movie: Text | None = None
    favourites: tuple[Text, ...] = ()
    distance: Literal["cosine", "euclidean", "manhattan"] = "cosine"
    factors: int = Field(20, ge=1, le=500)

    def __init__(self, **values: Any) -> None:
        for name in values:
            if name not in Settings.model_fields:
                raise unknown("parameter", name, Settings.model_fields)
        try:
            super().__init__(**values)
        except ValidationError as error:
            first = error.errors()[0]
            name, problem = str(first["loc"][0]), first["msg"].removeprefix("Value error, ")
            raise RecfolioError(f"Parameter {name} = {values[name]!r}: {problem}.") from None

    @field_validator("*", mode="before")
    @classmethod
    def _blank_is_default(cls, value: Any, info: ValidationInfo) -> Any:
        default = cls.model_fields[str(info.field_name)].default
        if isinstance(value, bool) and info.field_name != "tune":
            raise ValueError("Input should not be true or false")
        if value is None or (default is None and value in ("", "None", "auto")):
            return default
        return value

    @field_validator("favourites", mode="before")
    @classmethod
    def _titles(cls, value: Any) -> Any:
        # Titles hold commas, so semicolons separate them.
        if isinstance(value, str) and not value.startswith("["):
            return [title.strip() for title in value.split(";") if title.strip()]
        return () if value is None else _as_list(value)

    @field_validator("k_values")
    @classmethod
    def _ascending(cls, values: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(sorted(set(values)))

    def but(self, **changes: Any) -> Self:
        """A checked copy with some values changed."""
        return type(self)(**{**dict(self), **changes})


def combine(settings: Settings | None, changes: dict[str, Any]) -> Settings:
    """Public functions take a `Settings`, keyword arguments, or both."""
    return (settings or Settings()).but(**changes)
