"""The first release's findings, in sentences rendered from their tables."""

from collections.abc import Iterable, Iterator
from typing import Any

import pandas as pd

from recfolio.paper.claims import UNTESTABLE
from recfolio.paper.printed import pairs_of, printed_not_different, published
from recfolio.released.beyond import on_pareto_front
from recfolio.report.style import name_of
from recfolio.report.tables import number
from recfolio.report.words import listed, metric_name
from recfolio.tuning.choice import Choices

CLOSE_PCT = 5


def each_dataset(table: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each dataset's rows, with a name that says so if it is not the paper's data."""
    for (name, source), rows in table.groupby(["dataset", "source"], sort=False):
        yield f"{name} ({source})" if source.startswith("not") else name, rows


def extreme(rows: pd.DataFrame, metric: str, lowest: bool = False) -> str:
    """Such as "WMF (0.791)". Equals are all named."""
    values = rows.set_index("algorithm")[metric].dropna()
    best, unit = values.min() if lowest else values.max(), "%" if metric.endswith("_pct") else ""
    leaders = listed(map(name_of, values.index[values == best]))
    return f"{leaders} ({number(best)}{unit})" if len(values) else "no algorithm"


def pair_names(pairs: Iterable[tuple[str, Iterable[str]]]) -> str:
    named = (f"{' with '.join(sorted(map(name_of, p)))} on {metric_name(m)}" for m, p in pairs)
    return "; ".join(sorted(named)) or "none"


def _highest(table: pd.DataFrame, *metrics: str) -> Iterator[str]:
    for name, rows in each_dataset(table):
        parts = (f"{metric_name(m)} is highest for {extreme(rows, m)}" for m in metrics)
        yield f"On {name}, {listed(parts)}."


def _at_highest(table: pd.DataFrame, column: str, form: str) -> Iterator[str]:
    """``form``, filled from the row of each dataset in which the column is highest."""
    for name, rows in each_dataset(table.dropna(subset=column)):
        row = rows.iloc[rows[column].argmax()]
        yield f"On {name}, " + form.format(**{k: number(v) for k, v in row.items()})


def _per_run(table: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    for (name, protocol), rows in table.groupby(["dataset", "protocol"], sort=False):
        yield f"On {name} under {protocol}", rows


def table1_against_paper(ours: pd.DataFrame) -> Iterator[str]:
    both = ours.merge(published("table1"), on=["dataset", "study"], suffixes=("", "_paper"))
    for row in both.to_dict("records"):
        gaps = {key: row[key] - row[f"{key}_paper"] for key in ("users", "items", "interactions")}
        off = [f"{gap:+,} {size}" for size, gap in gaps.items() if gap]
        result = f"differs from the paper's by {listed(off)}" if off else "is exactly the paper's"
        yield f"Under {row['protocol']}, the size of {row['dataset']} {result}."


def tuning(beside: pd.DataFrame) -> Iterator[str]:
    for row in beside.itertuples():
        yield f"On {row.dataset}, cross-validation favours {row.best} for {name_of(row.algorithm)}."


def bias(table2: pd.DataFrame, significance: pd.DataFrame) -> Iterator[str]:
    yield from _highest(table2, "f1", "diversity", "catalog_coverage_pct")
    for name, tests in significance.query("not significant").groupby("dataset", sort=False):
        yield f"On {name}, the paper's test cannot tell apart: {pair_names(pairs_of(tests))}."


def against_paper(beside: pd.DataFrame, what: str, key: str) -> Iterator[str]:
    for opening, rows in _per_run(beside):
        worst = rows.loc[(gaps := rows["difference_pct"].abs()).idxmax()]
        where = f"at k = {worst[key]}" if key == "k" else f"of {name_of(worst[key])}"
        yield (
            f"{opening}, {(gaps <= CLOSE_PCT).sum()} of the {len(rows)} values of {what} are "
            f"within {CLOSE_PCT}% of the paper's. The largest difference is "
            f"{worst['difference_pct']:+.1f}%, in the {metric_name(worst['metric'])} {where}."
        )


def marks_against_paper(significance: pd.DataFrame) -> Iterator[str]:
    for name, rows in significance.groupby("dataset", sort=False):
        if printed := printed_not_different(name):
            others = pair_names(printed ^ pairs_of(rows[~rows["significant"]]))
            yield f"On {name}, the pairs on which our test and the paper's disagree are: {others}."


def frequency(figure1: pd.DataFrame) -> Iterator[str]:
    for name, rows in each_dataset(figure1):
        totals = rows.groupby("algorithm", sort=False)["frequency"].sum()
        places = listed(f"{name_of(key)} {count:.1f}" for key, count in totals.items())
        yield f"On {name}, the most popular items fill this many places of a list: {places}."


def comparative(figure2: pd.DataFrame) -> Iterator[str]:
    form = "UKNN's precision is highest at k = {k} ({uknn_precision}). IKNN's is {iknn_precision}."
    return _at_highest(figure2, "uknn_precision", form)


def spread(table: pd.DataFrame, what: str) -> Iterator[str]:
    for opening, rows in _per_run(table.dropna(subset="paper")):
        count = f"{rows['paper_in_range'].sum()} of the {len(rows)} values of {what}"
        yield f"{opening}, the paper's value lies within the range of our splits for {count}."


def verdicts(claims: pd.DataFrame) -> Iterator[str]:
    for opening, rows in _per_run(claims[claims["verdict"] != UNTESTABLE]):
        parts = (f"{verdict}: {listed(ns)}" for verdict, ns in rows.groupby("verdict")["claim"])
        yield f"{opening}, the verdicts on the claims are these. {'; '.join(parts).capitalize()}."


def sensitivity(table: pd.DataFrame) -> Iterator[str]:
    form = "the {choice} has the largest effect: {variant} takes {algorithm}'s {metric} to {value}."
    return _at_highest(table.query("baseline > 0").eval("size = abs(change_pct)"), "size", form)


def paired(table: pd.DataFrame) -> Iterator[str]:
    for opening, tests in _per_run(table):
        changed = pair_names(pairs_of(tests[tests["conclusion_changes"]]))
        yield f"{opening}, pairing changes the conclusion for: {changed}."


def grid_edges(name: str, choices: Choices) -> Iterator[str]:
    stages = ((key, stage) for key, stages in choices.tunings.items() for stage in stages)
    if edges := [f"{name_of(key)}'s {edge}" for key, stage in stages for edge in stage.edges]:
        yield f"On {name}, a wider grid might do better for {listed(edges)}: chosen at its edge."


def trade_offs(table: pd.DataFrame, traded: tuple[str, ...]) -> Iterator[str]:
    for name, rows in each_dataset(table):
        for metric in traded:
            front = listed(map(name_of, rows["algorithm"][on_pareto_front(rows, ["ndcg", metric])]))
            yield f"On {name}, the Pareto front of nDCG with {metric_name(metric)} holds {front}."


def uniqueness(table: pd.DataFrame) -> Iterator[str]:
    form = "{algorithm_a} and {algorithm_b} are the most alike, with {common_items} shared items."
    return _at_highest(table, "common_items", form)


def user_groups(table: pd.DataFrame) -> Iterator[str]:
    for name, rows in each_dataset(table[table["group"] == "niche"]):
        yield f"On {name}, the nDCG of niche users is highest with {extreme(rows, 'ndcg')}."


def ensembles(table: pd.DataFrame) -> Iterator[str]:
    def outcome(row: Any) -> str:
        verdict = "helps" if row.low > 0 else "harms" if row.high < 0 else "does not help"
        members = listed(map(name_of, row.members.split("+")))
        return f"the ensemble ({members}) {verdict}: F-1 changes by {row.difference:+.4f}"

    for name, rows in each_dataset(table):
        yield f"On {name}, {listed(map(outcome, rows[1:].itertuples()))}."


def iknn_sweep(table: pd.DataFrame) -> Iterator[str]:
    return _at_highest(table, "f1", "IKNN's F-1 is highest at k = {k} ({f1}).")


def over_time(table: pd.DataFrame) -> Iterator[str]:
    means = table.groupby(["dataset", "source", "algorithm"], sort=False)["ndcg"].mean()
    return _highest(means.reset_index(), "ndcg")
