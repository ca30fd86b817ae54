"""The first release's findings, in sentences rendered from their tables."""

from collections.abc import Iterable, Iterator

import pandas as pd

from recfolio.paper.claims import FAILS, HOLDS, UNRESOLVED, UNTESTABLE
from recfolio.released.analyses import Choices
from recfolio.released.beyond import on_pareto_front
from recfolio.released.views import paper_undivided_pairs, published, undivided_pairs
from recfolio.report.style import name_of
from recfolio.report.tables import number
from recfolio.report.words import listed, metric_name

CLOSE_PCT = 5


def each_dataset(table: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each dataset's rows, with a name that says so if it is not the paper's data."""
    for (name, source), rows in table.groupby(["dataset", "source"], sort=False):
        yield f"{name} ({source})" if source.startswith("not") else name, rows


def extreme(rows: pd.DataFrame, metric: str, lowest: bool = False) -> str:
    """Such as "WMF (0.791)". Equals are all named."""
    values = rows.set_index("algorithm")[metric].dropna()
    best = values.min() if lowest else values.max()
    unit = "%" if metric.endswith("_pct") else ""
    leaders = listed(map(name_of, values.index[values == best]))
    return f"{leaders} ({number(best)}{unit})" if len(values) else "no algorithm"


def table1_against_paper(ours: pd.DataFrame) -> Iterator[str]:
    both = ours.merge(published("table1"), on=["dataset", "study"], suffixes=("", "_paper"))
    for row in both.to_dict("records"):
        gaps = {
            size: row[size] - row[f"{size}_paper"] for size in ("users", "items", "interactions")
        }
        off = listed(f"{gap:+,} {size}" for size, gap in gaps.items() if gap)
        result = (
            f"differs from the paper's by {off}" if any(gaps.values()) else "is exactly the paper's"
        )
        yield f"Under {row['protocol']}, the size of {row['dataset']} {result}."


def tuning(beside: pd.DataFrame) -> Iterator[str]:
    for name, rows in each_dataset(beside):
        for row in rows.itertuples():
            text = f"On {name}, cross-validation favours {row.best} for {name_of(row.algorithm)}."
            if row.paper_f1 > 0:
                share = row.paper_f1 / row.best_f1
                text += f" The paper's {row.paper} reaches {share:.1%} of that validation F-1."
            yield text


def bias(table2: pd.DataFrame, significance: pd.DataFrame) -> Iterator[str]:
    for name, rows in each_dataset(table2):
        best = rows.loc[rows["f1"].idxmax(), "algorithm"]
        tests = significance[significance["dataset"] == rows["dataset"].iloc[0]]
        pairs = undivided_pairs(tests[~tests["significant"]])
        level = [name_of(k) for k in rows["algorithm"] if ("f1", frozenset({best, k})) in pairs]
        caveat = f", though the paper's test cannot tell {name_of(best)} from {listed(level)}"
        text = f"On {name}, F-1 is highest for {extreme(rows, 'f1')}{caveat if level else ''}. "
        personal = rows[~rows["algorithm"].isin(("popular", "random"))]
        if len(personal) > 1:
            text += (
                "Among the personalised algorithms, the popularity of the lists is highest for "
                f"{extreme(personal, 'popularity_pct')} and lowest for "
                f"{extreme(personal, 'popularity_pct', lowest=True)}. "
            )
        short = [
            f"{name_of(k)} ({n:,})" for k, n in rows[["algorithm", "short_lists"]].to_numpy() if n
        ]
        yield text + (
            f"The most diverse lists come from {extreme(rows, 'diversity')}, and the widest reach "
            f"into the catalog from {extreme(rows, 'catalog_coverage_pct')}. "
            + (
                f"Some users get a short list from {listed(short)}."
                if short
                else "No list is short."
            )
        )


def against_paper(beside: pd.DataFrame, what: str, key: str) -> Iterator[str]:
    for (name, protocol), rows in beside.groupby(["dataset", "protocol"], sort=False):
        gaps = rows["difference_pct"].abs()
        worst = rows.loc[gaps.idxmax()]
        where = f"at k = {worst[key]}" if key == "k" else f"of {name_of(worst[key])}"
        yield (
            f"On {name} under {protocol}, {(gaps <= CLOSE_PCT).sum()} of the {len(rows)} values "
            f"of {what} are within {CLOSE_PCT}% of the paper's. The largest difference is "
            f"{worst['difference_pct']:+.1f}%, in the {metric_name(worst['metric'])} {where}."
        )


def pair_names(pairs: Iterable[tuple[str, Iterable[str]]]) -> str:
    named = (f"{' with '.join(sorted(map(name_of, p)))} on {metric_name(m)}" for m, p in pairs)
    return "; ".join(sorted(named)) or "none"


def marks_against_paper(significance: pd.DataFrame) -> Iterator[str]:
    for name, rows in significance.groupby("dataset", sort=False):
        ours, printed = undivided_pairs(rows[~rows["significant"]]), paper_undivided_pairs(name)
        if printed and ours == printed:
            yield f"On {name}, the pairs that do not differ are exactly those that the paper marks."
        elif printed:
            yield (
                f"On {name}, the pairs that do not differ are not the paper's. Only ours: "
                f"{pair_names(ours - printed)}. Only the paper's: {pair_names(printed - ours)}."
            )


def frequency(figure1: pd.DataFrame) -> Iterator[str]:
    for name, rows in each_dataset(figure1):
        totals = rows.groupby("algorithm", sort=False)["frequency"].sum()
        yield (
            f"On {name}, the {rows['rank'].max()} most popular items fill this many places of an "
            f"average list: {listed(f'{name_of(key)} {n:.1f}' for key, n in totals.items())}."
        )


def comparative(figure2: pd.DataFrame) -> Iterator[str]:
    for name, rows in each_dataset(figure2):
        curves = rows.set_index("k")
        first, last, best = curves.iloc[0], curves.iloc[-1], curves["uknn_precision"].idxmax()
        ahead = curves.index[curves["uknn_precision"] > curves["iknn_precision"]]
        race = f"first passes it at k = {ahead[0]}" if len(ahead) else "never passes it"
        moves = (
            f"{what} from {number(first[column])} to {number(last[column])}"
            for what, column in (
                ("the popularity of its lists (%) goes", "uknn_popularity_pct"),
                ("their diversity", "uknn_diversity"),
                ("the number of items that IKNN does not also offer", "unique_items"),
            )
        )
        peak = curves.loc[best]
        yield (
            f"On {name} under {first['protocol']}, UKNN's precision is highest at k = {best} "
            f"({peak['uknn_precision']:.3f}). IKNN's is {peak['iknn_precision']:.3f}, and UKNN "
            f"{race}. From k = {first.name} to {last.name}, {listed(moves)}."
        )
        if peak[["common_hit_share", "unique_hit_share"]].notna().all():
            yield (
                f"On {name} at k = {best}, {peak['common_hit_share']:.1%} of the items that both "
                f"offer are hits, against {peak['unique_hit_share']:.1%} of those unique to UKNN."
            )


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
