"""Both analyses over many splits and both protocols, and the verdicts on the paper's claims."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product

import pandas as pd

from recfolio.core.filters import Dataset
from recfolio.core.results import Results
from recfolio.evaluation.significance import paired_tests, significance
from recfolio.io.named import SOURCES
from recfolio.paper import tables
from recfolio.paper.claims import CLAIMS, UNTESTABLE, Evidence, iknn_trade_off
from recfolio.paper.printed import ALGORITHMS
from recfolio.paper.protocols import Source, StudyData, source_label
from recfolio.paper.verdicts import judge, untested

LABELS = ["dataset", "protocol", "source"]


@dataclass(frozen=True, eq=False, repr=False)
class Replication:
    """One dataset under one protocol. ``table2`` and ``figure2`` have a ``split`` column."""

    prepared: StudyData
    table2: pd.DataFrame
    figure2: pd.DataFrame
    paired: pd.DataFrame
    evidence: list[Evidence]
    skipped: dict[str, str]
    unlike_paper: Mapping[str, str] = field(default_factory=dict)  # why, by analysis


def _family(dataset: Dataset) -> str:
    name = dataset.name if dataset.named else ""
    if name in ("hetrec-ml", "sample") or name.startswith("ml-"):
        return "movielens"
    return "lastfm" if name == "lastfm" else "other"


def _stacked(tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
    numbered = [table.assign(split=at) for at, table in enumerate(tables)]
    return pd.concat(numbered, ignore_index=True) if numbered else pd.DataFrame()


def replication(
    bias: StudyData,
    results: Results,
    comparative: StudyData,
    sweep: Results | None,
    skipped: dict[str, str] | None = None,
    iknn_sweep: Results | None = None,
    unlike_paper: Mapping[str, str] | None = None,
) -> Replication:
    """Gather both analyses over their splits. The paired tests are on the first split."""
    repeats = range(len(results.splitters))
    skipped = dict(skipped or {})
    if comparative.problem:
        skipped["comparative analysis"] = comparative.problem
    curves = [comparative.labelled(tables.figure2(sweep, at)) for at in repeats] if sweep else []
    evidence = []
    for at in repeats:
        # Tukey-Kramer depends on the number of groups, and the claims are about four.
        four = results.users(at).loc[lambda users: users["algorithm"].isin(ALGORITHMS)]
        evidence.append(
            Evidence(
                dataset=bias.name,
                family=_family(bias.dataset),
                density=bias.interactions.density,
                n=results.n,
                table2=tables.table2(results, at),
                significance=significance(four),
                figure1=tables.figure1(results, at),
                figure2=curves[at] if curves else None,
                iknn_curve=iknn_sweep.table(at) if iknn_sweep else None,
            )
        )
    table2 = bias.labelled(_stacked(split.table2 for split in evidence))
    paired = bias.labelled(paired_tests(results.users(), results.seeds[0]))
    return Replication(
        bias, table2, _stacked(curves), paired, evidence, skipped, unlike_paper or {}
    )


def spread(tables: Iterable[pd.DataFrame], key: str, metrics: Sequence[str]) -> pd.DataFrame:
    """The mean, standard deviation and range over the splits, a row for each ``key`` and metric."""
    long = pd.concat(tables).melt([*LABELS, key], list(metrics), "metric")
    values = long.groupby([*LABELS, key, "metric"], sort=False)["value"]
    return values.agg(["mean", "std", "min", "max"]).reset_index()


def against_paper(ours: pd.DataFrame, paper: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """A `spread` table with the paper's value, where it has one, and whether our range holds it."""
    printed = paper.melt(keys, list(paper.columns.intersection(ours["metric"])), "metric", "paper")
    table = ours.merge(printed, "left", [*keys, "metric"])
    inside = table["paper"].between(table["min"], table["max"]).astype("boolean")
    return table.assign(
        difference_pct=100 * (table["mean"] / table["paper"] - 1),
        paper_in_range=inside.mask(table["paper"].isna()),
    )


def _verdicts(replications: Sequence[Replication]) -> Iterator[dict[str, object]]:
    protocols = dict.fromkeys(run.prepared.protocol for run in replications)
    present = {run.prepared.name for run in replications}
    absent = [name for name in ("lastfm", "hetrec-ml", "ml-1m", "facebook") if name not in present]
    for claim in CLAIMS:
        stated = {"statement": claim.statement, "test": claim.test, "margin_is": claim.margin}
        for run in replications:
            # IKNN's k is varied on the splits of the bias analysis, whichever the claim is from.
            used = "bias" if claim is iknn_trade_off else claim.study
            why = run.unlike_paper.get(used)
            row = untested(why) if why else judge(claim, run.evidence)
            source = source_label(run.prepared.dataset, claim.study)
            if source != Source.PAPER and row["verdict"] != UNTESTABLE:
                row["evidence"] = f"On other data than the claim is about. {row['evidence']}"
            names = {"dataset": run.prepared.name, "protocol": run.prepared.protocol}
            yield {"claim": claim.number, **names, **row, "source": source, **stated}
        for name, protocol in product(absent, protocols):
            if (name == "ml-1m") == (claim.study == "comparative"):
                why = "was not part of this run" if name in SOURCES else "is private"
                row = untested(f"The data {why}.") | {"source": Source.PAPER.value} | stated
                yield {"claim": claim.number, "dataset": name, "protocol": protocol, **row}


def claims_table(replications: Sequence[Replication]) -> pd.DataFrame:
    """A verdict for each claim, dataset and protocol, also for the paper's data that is absent."""
    return pd.DataFrame(_verdicts(replications))
