"""The findings of the paper's two analyses, in plain sentences rendered from their tables."""

from collections.abc import Iterable, Iterator

import pandas as pd

from recfolio.released.paper import paper_undivided_pairs, published, undivided_pairs
from recfolio.report.style import name_of
from recfolio.report.tables import number
from recfolio.report.words import listed, metric_name, preparation  # noqa: F401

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
