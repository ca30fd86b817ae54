"""A first look at ratings and movies."""

from collections.abc import Sequence

import pandas as pd

from recfolio.core.filters import Dataset
from recfolio.errors import RecfolioError


def rated_dataset(datasets: Sequence[Dataset]) -> Dataset:
    """The one dataset of the tutorial, which must have star ratings."""
    if len(datasets) != 1 or datasets[0].feedback != "stars":
        raise RecfolioError("The tutorial needs one dataset with star ratings, such as sample.")
    return datasets[0]


def movie_table(dataset: Dataset) -> pd.DataFrame:
    """Every listed or rated movie by id, with ``title``, ``year`` and a list of ``genres``."""
    ids = dataset.items.index.astype(str).union(dataset.interactions.items).rename("item")
    titles = pd.Series(dataset.item_names(ids), ids)
    genres = dataset.items.get("genres", pd.Series(dtype=str)).reindex(ids).fillna("")
    years = titles.str.extract(r"\((\d{4})\)\s*$", expand=False).astype("Int64")
    genres = genres.map(lambda text: text.split("|") if text else [])
    return pd.DataFrame({"title": titles, "year": years, "genres": genres})
