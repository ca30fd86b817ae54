"""Every parameter of the notebooks, the command line and the studies, checked in one place."""

import ast
import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from itertools import accumulate, chain
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import pydantic
from pydantic import BaseModel, BeforeValidator, Field, ValidationError, field_validator

from recfolio.errors import RecfolioError, unknown

MOST_DEPTH = 20
SEPARATOR_NAMES = {"tab": "\t", r"\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


def refuse_deep(name: str, value: Any) -> None:
    """Text is parsed as a list or a mapping in several places, all of which recurse."""
    brackets = re.findall(r"[][(){}]", value) if isinstance(value, str) else []
    if max(accumulate(1 if mark in "[({" else -1 for mark in brackets), default=0) > MOST_DEPTH:
        raise RecfolioError(f"{name} is nested more deeply than the limit of {MOST_DEPTH}.")


def literal(text: Any) -> Any:
    """A number, None, True or False if the text spells one, and else the text."""
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return ast.literal_eval({"true": "True", "false": "False"}.get(text, text))
    return text


def as_list(value: Any) -> Any:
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
Length = Annotated[int, Field(ge=1, le=1000)]
Listed = BeforeValidator(as_list)


def _is(default: Any, meaning: str, **limits: Any) -> Any:
    return Field(default, description=meaning, **limits)


class Checked(BaseModel):
    """Parameters that are checked together. None means "as the study has it"."""

    model_config = pydantic.ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    def __init__(self, **values: Any) -> None:
        for name in values:
            if name not in type(self).model_fields:
                raise unknown("parameter", name, type(self).model_fields)
            refuse_deep(f"Parameter {name}", values[name])
        try:
            super().__init__(**values)
        except ValidationError as error:
            first = error.errors()[0]
            name = str(first["loc"][0])
            problem = first["msg"].removeprefix("Value error, ")
            raise RecfolioError(f"Parameter {name} = {values[name]!r}: {problem}.") from None

    @field_validator("*", mode="before")
    @classmethod
    def _blank_is_default(cls, value: Any, info: pydantic.ValidationInfo) -> Any:
        field = cls.model_fields[str(info.field_name)]
        default = field.default
        if isinstance(value, bool) and field.annotation not in (bool, bool | None):
            raise ValueError("Input should not be true or false")
        if value is None or (default is None and value in ("", "None", "auto")):
            return default
        return value

    def but(self, **changes: Any) -> Self:
        """A checked copy with some values changed."""
        return type(self)(**{**dict(self), **changes})


class Reading(Checked):
    """How to read a file, where the file leaves it open."""

    user_column: Text | None = _is(None, "The users' column, by name or by number from 1")
    item_column: Text | None = _is(None, "The items' column")
    rating_column: Text | None = _is(None, "The column of ratings or counts")
    time_column: Text | None = _is(None, "The column of times, or none")
    date_format: str | None = _is(None, "Such as %d/%m/%Y")
    feedback: Literal["stars", "counts", "likes"] | None = _is(None, "stars, counts or likes")
    items_file: Text | None = _is(None, "A table of the items' names and genres")
    min_rating: float | None = _is(None, "The least rating or count that is a like")
    encoding: str | None = _is(None, "Such as cp1251, where the text comes out garbled")
    separator: str | None = _is(None, "What divides the columns of a text file, such as ; or tab")
    layout: Literal["rows", "user_per_line"] | None = _is(None, "rows or user_per_line")
    event_column: Text | None = _is(None, "The column with each row's kind of event, or none")
    events: Annotated[tuple[Text, ...], Listed] = _is((), "The kinds that count, such as purchase")
    skip_incomplete: bool = _is(False, "True leaves out the rows with an empty cell that is needed")
    trust_ids: bool = _is(False, "True takes every id as it stands, even NULL or 9.78E+12")
    users_file: Text | None = _is(None, "A table of what is known about the users")
    name_column: Text | None = _is(None, "In the items file, the column of names")
    category_column: Text | None = _is(None, "In the items file, the column of categories")

    @field_validator("separator")
    @classmethod
    def _mark(cls, text: str | None) -> str | None:
        mark = text and SEPARATOR_NAMES.get(text.lower(), text)
        if mark and re.search(r'[\w"\r\n]', mark):
            raise ValueError("Give the mark itself, such as ';', or tab or space")
        return mark

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str | None) -> str | None:
        try:
            "a".encode(name or "utf-8")
        except LookupError:
            raise ValueError("No such encoding. Some are utf-8, latin-1 and cp1251") from None
        return name


class Settings(Reading):
    """All the parameters, as described in docs/parameters.md."""

    def __init__(self, **values: Any) -> None:  # said again, so that type checkers allow text
        super().__init__(**values)

    data: Annotated[tuple[Text, ...], Listed] = _is((), "Dataset names or files")
    out: Text | None = _is(None, "A folder for the tables and figures")
    seed: int = _is(0, "Settles splits, ties and starting values", ge=0, le=2**31 - 1)
    n: int = _is(10, "The length of a list", ge=1, le=1000)

    protocol: Literal["as_run", "as_written"] | None = _is(None, "as_run or as_written")
    min_user_items: Count | None = _is(None, "The least items that a user must have")
    min_item_users: Count | None = _is(None, "The least users that an item must have")
    core: Count | None = _is(None, "Keeps the k-core, in place of the usual filters on activity")
    split: Literal["random", "per_user", "time", "last"] | None = _is(
        None, "random, per_user, time or last"
    )
    test_from: str | None = _is(None, "A date, as 2017-11-01. The rows before it are for training")
    repeats: Literal["exclude", "allow"] | None = _is(
        None, "allow tests on what a user has had too"
    )
    test_fraction: float = _is(0.2, "The share that is held out for the test", gt=0, lt=1)
    test_items: Count = _is(10, "Items held out for each user, in a per-user split")

    algorithms: Annotated[tuple[Any, ...], Listed] = _is(
        ("popular", "uknn", "iknn", "wmf"), "Keys, or FILE.py:CLASS", min_length=1
    )
    extra_algorithms: Annotated[tuple[Any, ...], Listed] = _is((), "Such as ease, or FILE.py:CLASS")
    extra_metrics: Annotated[tuple[Any, ...], Listed] = _is((), "Such as ndcg, or FILE.py:FUNCTION")
    tune: bool | None = _is(None, "True always tunes, and False never")
    folds: int = _is(5, "The parts of the training set in validation", ge=2, le=100)
    hyperparameters: dict[str, Any] = _is({}, 'Fixes any of them, as in {"iknn.k": 94}')
    uknn_k: Count | None = _is(None, "The same as uknn.k")
    iknn_k: Count | None = _is(None, "The same as iknn.k")
    wmf_factors: int | None = _is(None, "The same as wmf.factors", ge=1, le=2048)
    wmf_iterations: int | None = _is(None, "The same as wmf.iterations", ge=1, le=10_000)
    k_values: Annotated[tuple[Count, ...], Listed] = _is(
        tuple(range(10, 201, 10)), "UKNN's numbers of neighbours in Figure 2", min_length=1
    )
    splits: int = _is(10, "How often the split is repeated", ge=1, le=1000)
    seeds: int = _is(
        5, "On a single split, the fits of an algorithm that depends on its seed", ge=1, le=1000
    )
    rounds: int = _is(10, "The rounds of a simulated feedback loop", ge=1, le=1000)
    period_days: float | None = _is(None, "The length of a period, in the study of peaks", gt=0)

    train: Annotated[tuple[Text, ...], Listed] = _is((), "A ready training file, in place of data")
    test: Annotated[tuple[Text, ...], Listed] = _is((), "Its test file")
    lists: Annotated[tuple[Text, ...], Listed] = _is((), "Other tools' lists, each as NAME=FILE")
    cutoffs: Annotated[tuple[Length, ...], Listed] = _is((10,), "Lengths of a list", min_length=1)
    metrics: Annotated[tuple[Any, ...], Listed] = _is(
        (
            *("ndcg", "recall", "precision", "diversity", "novelty"),
            *("catalog_coverage_pct", "effective_catalog", "hit_coverage_pct"),
        ),
        "Names, or FILE.py:FUNCTION",
        min_length=1,
    )
    objective: Any = _is("ndcg", "The metric that tuning aims at, such as ndcg or recall@20")
    trials: int = _is(40, "How many settings tuning tries for each algorithm", ge=1, le=10_000)
    require: Annotated[tuple[Text, ...], Listed] = _is((), "Such as catalog_coverage_pct>=20")
    margin: float = _is(0.05, "The least relative difference that matters", ge=0, le=1)
    title: Text | None = _is(None, "The title of the report")
    labels: dict[Text, Text] | None = _is(None, "What to print for a row or a dataset")
    baseline: Text | None = _is(None, "The present system, which advice is measured against")
    ours: Text | None = _is(None, "The row whose improvement over the best baseline is reported")
    most_bought: bool = _is(True, "False leaves out Most Bought, which joins where pairs repeat")
    with_example: bool | None = _is(None, "Whether the algorithm in the notebook's cell is entered")
    per_user: bool = _is(False, "True also saves each user's metrics")

    score_column: Text | None = _is(None, "In a file of lists, the column of scores")
    rank_column: Text | None = _is(None, "In a file of lists, the column of ranks")
    algorithm_column: Text | None = _is(
        None, "In a file of lists, the column that tells them apart"
    )

    exclude_items: Text | None = _is(None, "A file of the items that must never be listed")

    user: Text | None = _is(None, "Whose lists to show")
    movie: Text | None = None
    favourites: tuple[Text, ...] = ()
    distance: Literal["cosine", "euclidean", "manhattan"] = "cosine"
    factors: int = Field(default=20, ge=1, le=500)

    @field_validator("hyperparameters", mode="before")
    @classmethod
    def _dotted(cls, value: Any) -> Any:
        value = json.loads(value) if isinstance(value, str) else value or {}
        if not all("." in str(name) for name in value):
            raise ValueError('Each name should be an algorithm and a hyperparameter, as "iknn.k"')
        return value

    @field_validator("labels", mode="before")
    @classmethod
    def _mapping(cls, value: Any) -> Any:
        return literal(value) if isinstance(value, str) else value

    @field_validator("test_from", mode="before")
    @classmethod
    def _date(cls, value: Any) -> Any:
        if value in (None, "", "None", "auto"):
            return None
        if (text := str(value)).isdecimal() and len(text) in (9, 10):
            text = str(datetime.fromtimestamp(int(text), UTC))
        try:
            return str(datetime.fromisoformat(text)).removesuffix(" 00:00:00")
        except ValueError:
            raise ValueError("Write the date as year-month-day, such as 2017-11-01") from None

    @field_validator("favourites", mode="before")
    @classmethod
    def _titles(cls, value: Any) -> Any:
        # Titles hold commas, so semicolons separate them.
        if isinstance(value, str) and not value.startswith("["):
            return [title.strip() for title in value.split(";") if title.strip()]
        return () if value is None else as_list(value)

    @field_validator("lists", "algorithms", "extra_algorithms", mode="before")
    @classmethod
    def _named(cls, value: Any) -> Any:
        """YAML's ``NAME: VALUE`` means the same as ``NAME=VALUE``."""
        if not isinstance(value, Mapping | list):
            return value
        parts = [value] if isinstance(value, Mapping) else value
        pairs = (one.items() if isinstance(one, Mapping) else [(None, one)] for one in parts)
        return [v if k is None else f"{k}={v}" for k, v in chain.from_iterable(pairs)]

    @field_validator("k_values", "cutoffs")
    @classmethod
    def _ascending(cls, values: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(sorted(set(values)))

    @property
    def fixed(self) -> dict[str, Any]:
        """``hyperparameters``, with those that are given by their short names."""
        fixed = dict(self.hyperparameters)
        for alias in ALIASES:
            name = alias.replace("_", ".")
            value = getattr(self, alias)
            if value is not None and str(fixed.setdefault(name, value)) != str(value):
                raise RecfolioError(f"{alias} is {value}, but {name} is {fixed[name]}. Give one.")
        return fixed


PERSONAL_PARAMETERS = ("user", "favourites")
ALIASES = ("uknn_k", "iknn_k", "wmf_factors", "wmf_iterations")
# Names that stand for several parameters, in a notebook's options and in what a function takes.
GROUPS = {
    "reading": tuple(Reading.model_fields),
    "listing": ("score_column", "rank_column", "algorithm_column"),
    "filters": ("protocol", "min_rating", "min_user_items", "min_item_users", "core"),
    "activity": ("min_user_items", "min_item_users", "core"),
    "splitting": ("split", "test_items", "test_from", "repeats"),
    "fixing": ("hyperparameters", *ALIASES),
}


def expand(names: Iterable[str]) -> list[str]:
    """The parameters that these names and groups stand for."""
    found = list(dict.fromkeys(part for name in names for part in GROUPS.get(name, [name])))
    for name in set(found) - set(Settings.model_fields):
        raise unknown("parameter", name, [*Settings.model_fields, *GROUPS])
    return found


def require_repeats(splits: int) -> None:
    if splits < 2:
        raise RecfolioError(f"Parameter splits = {splits}: the replication needs at least 2.")


def gather_dotted(values: Mapping[str, Any]) -> dict[str, Any]:
    """The values, with any such as ``iknn.k`` moved into ``hyperparameters``."""
    plain = {name: value for name, value in values.items() if "." not in name}
    if dotted := {name: value for name, value in values.items() if "." in name}:
        given = Settings(hyperparameters=plain.get("hyperparameters")).hyperparameters
        plain["hyperparameters"] = given | dotted
    return plain


def only_accepted(accepted: Iterable[str], given: dict[str, Any]) -> dict[str, Any]:
    """The keywords of a function, which must all be of use to it."""
    accepted = expand(accepted)
    for name in sorted(given.keys() & Settings.model_fields.keys() - set(accepted)):
        raise RecfolioError(f"{name} has no effect here. This takes: {', '.join(accepted)}.")
    return given


def combine(settings: Checked | None, changes: dict[str, Any]) -> Settings:
    """Public functions take a `Settings`, keyword arguments, or both."""
    return Settings(**{**dict(settings or ()), **changes})


def convert(name: str, text: Any, kind: Any) -> Any:
    """Text as a value of this type, for what `Settings` does not know."""
    refuse_deep(name, text)
    adapter = pydantic.TypeAdapter(kind)
    if kind in (Any, object):
        return literal(text)
    try:
        return adapter.validate_python(text)
    except pydantic.ValidationError as error:
        for other in (literal(text), as_list(text)):  # a tuple or None, say
            with suppress(pydantic.ValidationError):
                return adapter.validate_python(other)
        raise RecfolioError(f"{name} = {text!r}: {error.errors()[0]['msg']}.") from None


def is_valid(name: str, value: object) -> bool:
    try:
        Settings(**{name: value})
    except (RecfolioError, TypeError):
        return False
    return True
