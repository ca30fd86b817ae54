"""Which column says how much an item is liked, and the signs that one has been passed over."""

import re

import numpy as np

from recfolio import column_names as names
from recfolio.io import times, values
from recfolio.io.roles import column_for, is_attribute
from recfolio.io.table import Column, Table
from recfolio.settings import Reading

FEEDBACK = re.compile(
    "rating|score|feedback|vote|stars|like|thumb|grade|preference|opinion"
    "|watch|dwell|progress|complet|played|listened|scroll|^(purchase[sd]|bought)$"
    "|(play|view|read|listen|finish)(ing)?_?(ratio|pct|percent|duration|time|sec|min|hour)"
)
AMOUNT = re.compile(
    "price|cost|amount|total|revenue|spend|sales|gross|paid|betrag|montant|quantit|qty|units|menge"
)
UNRELATED = """discount tax fee margin profit id no number code age size day dow weekday week month
    year hour quarter store region country category gender segment version avg average mean index
    unnamed gift coupon promo stock inventory"""
ALL_LIKES = "If every row is a like, set feedback to likes."


def _is_unrelated(column: Column) -> bool:
    return not names.words(column.name).isdisjoint(UNRELATED.split()) or bool(column.fit("rank"))


def _has_amounts(column: Column) -> bool:
    """Numbers, which may have a unit as in 37%, or lengths of time."""
    if values.is_numeric(column):  # the first rows tell, without a look at all the others
        return True
    texts = values.without_units(column.labels[column.labels != ""])
    return (values.as_numbers(texts).notna() | texts.str.fullmatch(values.DURATION)).mean() > 0.5


def _is_plainly_feedback(column: Column, item: Column) -> bool:
    """By its name and its numbers, or else by its stars."""
    if FEEDBACK.search(column.plain_name) and not _is_unrelated(column):
        fits = _has_amounts(column)
    else:
        stars = rf"{values.STARS}|[\d.]+ out of 5( stars)?"
        fits = column.sample.str.fullmatch(stars).mean() > 0.5
    return fits and not is_attribute(column, item)


def _may_hold_feedback(column: Column, user: Column, item: Column) -> bool:
    if not column.table.has_header:
        return values.is_numeric(column)
    is_other = not column.name or AMOUNT.search(column.plain_name) or _is_unrelated(column)
    is_scale = not is_other and values.looks_like_ratings(column, -10, 10)
    return (is_scale and not is_attribute(column, user, item)) or _is_plainly_feedback(column, item)


def _refuse_passed_over(suspects: list[Column]) -> None:
    if suspects:
        raise suspects[0].table.error(
            f"{' or '.join(map(str, suspects))} may hold the ratings, or how much of an item was "
            "watched. If so, name it as rating_column, with min_rating as the least value that is "
            f"a like. {ALL_LIKES}"
        )


def _refuse_doubtful(rating: Column, spare: list[Column], item: Column) -> None:
    """One that was taken for its name alone."""
    if rating.plain_name in names.PLAYS.split():
        rivals = [one for one in spare if one is not rating and _is_plainly_feedback(one, item)]
        _refuse_passed_over([*rivals, rating] if rivals else [])
    has_odd_stars = (
        values.is_called_rating(rating) and (values.as_numbers(rating.sample) % 0.5).any()
    )
    if has_odd_stars and is_attribute(rating, item):
        raise rating.table.error(
            f"{rating} is the same in all the rows of an item, so it may be the item's average and "
            f"not what each user thinks. To use it, name it as rating_column. {ALL_LIKES}"
        )


def find_rating(
    table: Table, spare: list[Column], pair: tuple[Column, Column], reading: Reading, of_pair: bool
) -> Column | None:
    if reading.feedback == "likes":
        return None
    rating = column_for(table, "rating", reading.rating_column)
    if rating and reading.rating_column:
        if rating not in spare:
            raise table.error("one column is given two roles. Check the *_column parameters.")
        return rating
    is_free = rating in spare  # a column called label may hold events instead
    spare = [column for column in spare if not times.looks_like_time(column)]
    if rating and is_free:
        if not of_pair:
            _refuse_doubtful(rating, spare, pair[1])
        return rating
    numeric = [] if table.has_header else list(filter(values.is_numeric, spare))
    if len(numeric) == 1 or (numeric and of_pair):
        return numeric[0]
    _refuse_passed_over([column for column in spare if _may_hold_feedback(column, *pair)])
    if reading.feedback and not of_pair:
        raise table.error(f"feedback is {reading.feedback}, so name their rating_column.")
    return None


def refuse_refunds(spare: list[Column], rating: Column | None, amounts: np.ndarray | None) -> None:
    """Less than nothing of money or of goods, in a row that would be a like."""
    if rating and values.is_called_rating(rating):
        return
    if_not = f"If it is none, set rating_column to {rating.title}." if rating else ALL_LIKES
    for column in spare:
        if AMOUNT.search(column.plain_name) and not _is_unrelated(column):
            negative = column.by_row(values.as_numbers(values.without_units(column.labels)) < 0)
            column.refuse_rows(
                negative if amounts is None else negative & (amounts > 0),
                "which may be a refund. To count only amounts above 0, name it as rating_column "
                f"and set feedback to counts. {if_not}",
            )
