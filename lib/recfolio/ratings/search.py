"""Finding a movie from what a person types."""

import re
import unicodedata
from difflib import get_close_matches
from functools import lru_cache

import pandas as pd

from recfolio.errors import RecfolioError

TRAILING_ARTICLE = re.compile(r"^(.*?), (the|an?|l[aes']|les|il|el|los|las|der|die|das)( \(.*|$)")


@lru_cache(2**16)
def _plain(title: str) -> str:
    """Without case, accents or punctuation, and with a trailing article moved to the front."""
    text = unicodedata.normalize("NFKD", title.casefold().strip())
    text = "".join(character for character in text if not unicodedata.combining(character))
    text = TRAILING_ARTICLE.sub(r"\2 \1\3", text)
    return " ".join(re.findall(r"[^\W_]+", re.sub("['’]", "", text)))


def search_titles(movies: pd.DataFrame, query: str) -> pd.DataFrame:
    """The movies whose title holds the query, taken literally."""
    wanted = _plain(query)
    return movies[movies["title"].map(_plain).str.contains(wanted, regex=False) & bool(wanted)]


def _listed(movies: pd.DataFrame) -> str:
    shown = [f"{title} (id {item})" for item, title in movies["title"].head(12).items()]
    return "; ".join(shown) + (f"; and {len(movies) - 12} more" if len(movies) > 12 else "")


def find_movie(movies: pd.DataFrame, query: str | int) -> str:
    """The id of the one movie that a title, part of a title, an id or ``id 123`` means."""
    query = str(query).strip()
    if query.startswith("id ") and query[3:] in movies.index:
        return query[3:]
    full = movies["title"].map(_plain)
    short = movies["title"].str.replace(r"(?<=.)\s*\(.*", "", regex=True).map(_plain)
    wanted = _plain(query)
    found = movies[(full == wanted) | (short == wanted) | (movies.index == query)]
    if found.empty:
        found = search_titles(movies, query)
    if len(found) == 1:
        return str(found.index[0])
    if len(found):
        raise RecfolioError(
            f"{query!r} could be: {_listed(found)}. Give the title with its year, or write "
            f"'id {found.index[0]}'."
        )
    # A misspelt query may be only the start of a title, so compare it with as many words.
    words = re.sub(r"^the | \d{4}$", "", wanted).split()
    starts = short.str.removeprefix("the ").str.split().str[: len(words)].str.join(" ")
    near = get_close_matches(" ".join(words), starts.unique(), n=3, cutoff=0.7)
    close = pd.concat([movies.iloc[:0], *(movies[starts == start] for start in near)])
    hint = f"Did you mean: {_listed(close)}?" if near else "Try a part of the title."
    raise RecfolioError(f"No movie matches {query!r}. {hint}")
