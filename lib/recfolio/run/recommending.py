"""What `recfolio recommend` does, with a run's folder or with an algorithm that is named."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from recfolio.algorithms.catalog import BUILT_IN
from recfolio.algorithms.reranking import Reranker
from recfolio.core.algorithm import Algorithm, Model
from recfolio.core.filters import Dataset
from recfolio.data.filters import all_likes
from recfolio.data.splits import folds
from recfolio.engine import explanation
from recfolio.engine.pairs import positions
from recfolio.engine.progress import note
from recfolio.errors import RecfolioError, unknown
from recfolio.io.attributes import read_excluded
from recfolio.io.lists import given_lists, is_lists
from recfolio.io.loading import load
from recfolio.report.record import Pick, Recipe, Record
from recfolio.report.words import counted, listed
from recfolio.run.inputs import existing
from recfolio.run.manifest import read_records
from recfolio.run.rerun import find_data, require_inside, stored_parameters
from recfolio.settings import Reading, Settings
from recfolio.storage.files import digest
from recfolio.study.delivery import LEAST_HISTORY, full_lists
from recfolio.study.entrants import entrants, resolve
from recfolio.tuning.choice import choose

ENSEMBLE_POOL = ("popular", "uknn", "iknn", "wmf", "random", "ease", "rp3beta")
FROM_THE_RUN = (*Reading.model_fields, "seed", "min_item_users", "core")


def _without_excluded(model: Model, dataset: Dataset, settings: Settings) -> Model:
    if not settings.exclude_items:
        return model
    known = dataset.interactions.items
    ids = read_excluded(settings.exclude_items, settings, known)
    found = ids.isin(known).sum()
    note(f"exclude_items names {counted(len(ids), 'item')}, and the data has {found:,} of them.")
    return model.without(ids)


def _named(
    table: pd.DataFrame, dataset: Dataset, column: str = "item", title: str = "name"
) -> pd.DataFrame:
    return table.assign(**{title: dataset.item_names(table[column])})


def from_data(
    source: str, algorithm: Algorithm, settings: Settings, users: Sequence[str], explain: bool
) -> pd.DataFrame:
    """One algorithm's own lists, from all the likes and with no tuning."""
    dataset = load(source, settings)
    likes = all_likes(dataset, settings.min_rating, settings.min_item_users or 1)
    train = replace(likes, repeatable=settings.repeats == "allow")
    scored = algorithm
    if isinstance(algorithm, Reranker):
        if is_lists(algorithm.base):
            algorithm = replace(algorithm, base=given_lists(algorithm.base, train, settings))
        scored = list(algorithm.parts())[-1]
    if explain and not scored.explained_by:
        raise RecfolioError(explanation.CANNOT)
    positions(train.users, users, "user")
    note(f"{' '.join(dataset.notes)} Training on {len(train):,} liked interactions.")
    if getattr(algorithm, "members", None) == ():
        pool = entrants([*ENSEMBLE_POOL, algorithm])
        validation = folds(None, 5, settings.seed)
        algorithm = choose(train, validation, pool, n=settings.n).algorithms[algorithm.key]
        note(f"The ensemble's members are {algorithm.describe()}.")
    model = _without_excluded(algorithm.fit(train, settings.seed), dataset, settings)
    lists = model.recommend(settings.n, dict.fromkeys(users) or None)
    table = model.explain_lists(lists) if explain else lists.to_frame()
    table = _named(table, dataset) if settings.items_file else table
    if settings.items_file and explain and scored.explained_by == "item":
        table = _named(table, dataset, "because", "because_name")
    return table


@dataclass(frozen=True)
class Study:
    """What one notebook of a folder found on one dataset."""

    folder: Path
    record: Record
    dataset: str
    pick: Pick

    @classmethod
    def of(cls, folder: Path, row: str | None, data: str | None) -> "Study":
        """Notebook 08 comes before 07, since it has also been told what the lists must achieve."""
        records = sorted(read_records(folder).items(), reverse=True)
        found = [
            cls(folder, one, *pair) for _, one in records for pair in (one.picks or {}).items()
        ]
        if not found:
            raise RecfolioError(
                f"{folder} has no pick. Make one with: recfolio run --data FILE --out {folder}. "
                "A shared copy and the folders of earlier versions have none, and a sweep has "
                "one in each folder under runs/."
            )
        found = [one for one in found if data in (one.dataset, one.pick.source)] or found
        # A plain run into the same folder leaves picks for the notebooks' usual datasets.
        found = [one for one in found if (one.record.given or {}).get("data")] or found
        if len(names := dict.fromkeys(one.dataset for one in found)) > 1:
            raise RecfolioError(f"{folder} has picks for {listed(names)}. Name one with --data.")
        for study in found:
            if row is None or row in study.pick.rows:
                require_inside(study.record, folder)
                return study
        rows = dict.fromkeys(key for one in found for key in one.pick.rows)
        raise unknown("row of this study:", str(row), rows)

    def file(self, typed: str) -> str:
        """Where a file of the run's parameters is now. It may have been exported again."""
        data = stored_parameters(self.record, self.folder)[1].data
        if typed not in data:
            return typed
        place, sha256 = data[typed]
        if not existing([place], folders=True):
            return str(find_data(typed, place, sha256, self.folder))
        if digest(Path(place)) != sha256:
            note(f"{typed} has changed since the study, and is used as it is now.")
        return place

    def settings(self, given: Mapping[str, Any]) -> Settings:
        """The run's own way of reading, unless other parameters are ``given``."""
        stored = self.record.parameters | stored_parameters(self.record, self.folder)[0]
        kept = {name: stored[name] for name in FROM_THE_RUN if stored.get(name) is not None}
        kept.pop("users_file", None)
        if "items_file" in kept and "items_file" not in given:
            kept["items_file"] = self.file(kept["items_file"])
        repeats = "allow" if self.pick.repeatable else "exclude"
        return Settings(**{**kept, "n": self.pick.n, "repeats": repeats, **given})

    def algorithm(self, recipe: Recipe, trust: bool) -> Algorithm:
        algorithm = resolve(self._reference(recipe.algorithm, trust))
        values = {
            name: tuple(value)
            if isinstance(getattr(algorithm, name, None), tuple) and value
            else value
            for name, value in recipe.values.items()
        }
        for name, part in recipe.parts.items():
            members = tuple(
                self.algorithm(one, trust) for one in (part if isinstance(part, list) else [part])
            )
            values[name] = members if isinstance(part, list) else members[0]
        return replace(algorithm, **values)

    def _reference(self, typed: str, trust: bool) -> str:
        if typed in BUILT_IN:
            return typed
        file, _, name = typed.rpartition(":")
        if file == "FILE.py":
            raise RecfolioError(
                f"The class {name} is not in a file that the run was given, so it cannot be fitted "
                f"here. Run the study with it as FILE.py:{name}, or take another --algorithm."
            )
        copies = self.record.rerun.originals if self.record.rerun else {}
        ending = (
            Path(file).parts[-2:] if ".." not in Path(file).parts[-2:] else Path(file).parts[-1:]
        )
        held = (
            copy
            for original, copy in copies.items()
            if Path(original).parts[-len(ending) :] == ending
        )
        code = str(self.folder / copy) if (copy := next(held, None)) else file
        if not trust:
            raise RecfolioError(
                f"This would run {code}, which is not recfolio's code, with your rights. If it is "
                "yours, or you have read it, give --trust."
            )
        return f"{code}:{name}"


def from_folder(
    folder: Path,
    row: str | None,
    data: str | None,
    given: Mapping[str, Any],
    users: Sequence[str],
    trust: bool,
) -> pd.DataFrame:
    """Fit a study's pick, or another ``row``, on all of its data or on newer ``data``."""
    study = Study.of(folder, row, data)
    row = row or study.pick.row
    if row not in study.pick.rows:
        raise RecfolioError(
            f"The pick is {row}, whose lists another tool makes. Name one of "
            f"{listed(study.pick.rows)} with --algorithm."
        )
    if data in (None, study.dataset) and not study.pick.source:
        raise RecfolioError(
            "The study ran on ready splits. Name a file of all the data with --data."
        )
    algorithm = study.algorithm(study.pick.rows[row], trust)
    settings = study.settings(given)
    is_own = data is None or (
        data in (study.dataset, study.pick.source) and not Path(data).exists()
    )
    dataset = load(study.file(study.pick.source) if is_own else data, settings)
    repeatable = settings.repeats == "allow"
    likes, train = (
        replace(all_likes(dataset, settings.min_rating, least), repeatable=repeatable)
        for least in (1, settings.min_item_users or settings.core or 2)  # as in the study
    )
    if reason := next(filter(None, (part.skip_reason(train) for part in algorithm.parts())), None):
        raise RecfolioError(f"{row} cannot run on {dataset.name}. {reason}")
    described = f" ({text})" if (text := algorithm.describe()) else ""
    note(f"Fitting the study's row {row}{described} on all of {dataset.name}.")
    if strangers := [user for user in users if user not in dataset.interactions.users]:
        note(f"The data has no {dataset.person} with the id {listed(strangers)}.")
    model = _without_excluded(algorithm.fit(train, settings.seed), dataset, settings)
    table = full_lists(model, likes, settings.n, users)
    sources = table.groupby("user")["source"].agg(["first", "last"]) == "bestsellers"
    note(
        f"There are lists for {counted(len(sources), dataset.person)}. Lists of bestsellers alone, "
        f"as for anyone with fewer than {LEAST_HISTORY} items: {sources['first'].sum():,}. Lists "
        f"that are filled up with bestsellers: {(sources['last'] & ~sources['first']).sum():,}."
    )
    return _named(table, dataset) if "name" in dataset.items else table
