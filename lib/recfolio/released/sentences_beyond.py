"""The findings of the replication and of what goes beyond the paper."""

from collections.abc import Iterator

import pandas as pd

from recfolio.paper.claims import FAILS, HOLDS, UNRESOLVED, UNTESTABLE
from recfolio.released.beyond import on_pareto_front
from recfolio.released.choices import Choices
from recfolio.released.sentences import each_dataset, extreme, listed, metric_name, pair_names
from recfolio.report.style import name_of
from recfolio.report.tables import number


def spread(table: pd.DataFrame, what: str) -> Iterator[str]:
    compared = table.dropna(subset="paper")
    for (name, protocol), rows in compared.groupby(["dataset", "protocol"], sort=False):
        yield (
            f"On {name} under {protocol}, the paper's value lies within the range of our splits "
            f"for {rows['paper_in_range'].sum()} of the {len(rows)} values of {what}. The median "
            f"gap between it and our mean is {rows['difference_pct'].abs().median():.1f}%."
        )


def verdicts(claims: pd.DataFrame) -> Iterator[str]:
    headings = {HOLDS: "Claims that hold", FAILS: "Do not hold", UNRESOLVED: "Unresolved"}
    judged = claims[claims["verdict"] != UNTESTABLE]
    judged = judged.assign(other=judged["source"].str.startswith("not"))
    for (other, name, protocol), rows in judged.groupby(["other", "dataset", "protocol"]):
        found = {
            h: rows.loc[rows["verdict"] == verdict, "claim"] for verdict, h in headings.items()
        }
        parts = " ".join(f"{heading}: {listed(ns)}." for heading, ns in found.items() if len(ns))
        which = "which is other data than these claims are about" if other else "the paper's data"
        yield f"On {name}, {which}, under {protocol}. {parts}"
    tested = claims.groupby("dataset", sort=False)["splits"].max()
    if len(absent := tested.index[tested == 0]):
        yield f"No claim was tested on the paper's {listed(absent)} data, which this run lacks."


def sensitivity(table: pd.DataFrame) -> Iterator[str]:
    for name, rows in each_dataset(table[table["baseline"] > 0]):
        for (study, choice), variants in rows.groupby(["study", "choice"], sort=False):
            top = variants.loc[variants["change_pct"].abs().idxmax()]
            f1 = variants.loc[variants["metric"] == "f1", "change_pct"]
            span = " to ".join(dict.fromkeys(f"{end:+.1f}%" for end in (f1.min(), f1.max())))
            yield (
                f"In the {study} analysis of {name}, changing the {choice} moves F-1 by {span}. "
                f"Its largest effect is on the {metric_name(top['metric'])} of "
                f"{name_of(top['algorithm'])}: from {number(top['baseline'])} to "
                f"{number(top['value'])} ({top['variant']})."
            )


def paired(table: pd.DataFrame) -> Iterator[str]:
    for name, rows in each_dataset(table):
        for protocol, tests in rows.groupby("protocol", sort=False):
            changed = tests[tests["conclusion_changes"]]
            text = (
                f"On {name} under {protocol}, pairing changes the conclusion in {len(changed)} of "
                f"{len(tests)} comparisons."
            )
            for differs, pairs in changed.groupby("paired_significant"):
                named = pair_names(
                    (m, p) for m, *p in pairs[["metric", "algorithm_a", "algorithm_b"]].to_numpy()
                )
                text += f" {'Now different' if differs else 'No longer different'}: {named}."
            yield text


def grid_edges(name: str, choices: Choices) -> Iterator[str]:
    edges = [
        f"{name_of(key)}'s {setting}"
        for key, tunings in choices.tunings.items()
        for tuning in tunings
        for setting, values in tuning.grid.items()
        if len(values) > 2 and getattr(tuning.best, setting) in (values[0], values[-1])
    ]
    if edges:
        yield f"On {name}, a wider grid might do better for {listed(edges)}: chosen at its edge."


def trade_offs(table: pd.DataFrame, traded: tuple[str, ...]) -> Iterator[str]:
    for name, rows in each_dataset(table):
        fronts = (
            f"{metric_name(metric)} holds "
            + listed(map(name_of, rows.loc[on_pareto_front(rows, ["ndcg", metric]), "algorithm"]))
            for metric in traded
        )
        yield (
            f"On {name}, nDCG is highest for {extreme(rows, 'ndcg')} and serendipity for "
            f"{extreme(rows, 'serendipity')}. The Pareto front of nDCG "
            f"with {'; with '.join(fronts)}."
        )


def uniqueness(table: pd.DataFrame) -> Iterator[str]:
    for name, rows in each_dataset(table):
        pair = rows.loc[rows["common_items"].idxmax()]
        yield (
            f"On {name}, {name_of(pair['algorithm_a'])} and {name_of(pair['algorithm_b'])} are the "
            f"most alike: their lists share {pair['common_items']:.1f} items on average."
        )


def user_groups(table: pd.DataFrame) -> Iterator[str]:
    for name, rows in each_dataset(table[table["algorithm"] != "random"]):
        niche, mainstream = (rows[rows["group"] == group] for group in ("niche", "mainstream"))
        if len(niche) and len(mainstream):
            worse = (niche["ndcg"].to_numpy() < mainstream["ndcg"].to_numpy()).sum()
            yield (
                f"On {name}, niche users get a lower nDCG than mainstream users from {worse} of "
                f"{len(niche)} algorithms, Random aside. Their nDCG is highest with "
                f"{extreme(niche, 'ndcg')}, and their popularity lift lowest with "
                f"{extreme(niche, 'popularity_lift', lowest=True)}."
            )


def ensembles(table: pd.DataFrame) -> Iterator[str]:
    def outcome(row: pd.Series) -> str:
        verdict = "helps" if row["low"] > 0 else "harms" if row["high"] < 0 else "does not help"
        members = listed(map(name_of, row["members"].split("+")))
        return (
            f"({members}) {verdict}: per-user F-1 changes by "
            f"{row['difference']:+.4f} (95% interval {row['low']:+.4f} to {row['high']:+.4f})"
        )

    for name, rows in each_dataset(table):
        single, unique, accurate = (rows.iloc[at] for at in range(3))
        yield (
            f"On {name}, against {name_of(single['members'])} alone, the ensemble chosen by "
            f"uniqueness {outcome(unique)}. The one chosen by accuracy {outcome(accurate)}."
        )


def iknn_sweep(table: pd.DataFrame) -> Iterator[str]:
    for name, rows in each_dataset(table):
        curve = rows.set_index("k")
        best, usual, smallest = curve.loc[curve["f1"].idxmax()], curve.loc[300], curve.iloc[0]
        yield (
            f"On {name}, IKNN's F-1 is highest at k = {best.name} ({best['f1']:.3f}), against "
            f"{usual['f1']:.3f} at the paper's k = {usual.name}. Its catalog coverage is "
            f"{smallest['catalog_coverage_pct']:.1f}% at k = {smallest.name} and "
            f"{usual['catalog_coverage_pct']:.1f}% at k = {usual.name}."
        )


def over_time(table: pd.DataFrame) -> Iterator[str]:
    for name, rows in each_dataset(table):
        means = rows.groupby("algorithm", sort=False)[["ndcg"]].mean().reset_index()
        lift = rows[rows["algorithm"] != "random"].groupby("algorithm")["popularity_lift"]
        text = (
            f"On {name}, split by time, mean nDCG over {rows['cut'].nunique()} window(s) of "
            f"{rows['users'].min():,} to {rows['users'].max():,} returning users is highest for "
            f"{extreme(means, 'ndcg')}."
        )
        if len(lift):
            text += (
                f" Random aside, the lists are {lift.min().min():.1f} to {lift.max().max():.1f} "
                "times as popular as what those users went on to choose. That lift is higher in "
                f"the last window than in the first for {(lift.last() > lift.first()).sum()} of "
                f"{len(lift)} algorithms."
            )
        yield text
