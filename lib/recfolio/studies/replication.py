"""Both analyses over many splits and both protocols, and the verdicts on the paper's claims."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import pandas as pd

from recfolio.algorithms.registry import PAPER
from recfolio.data.dataset import Dataset
from recfolio.data.named import SOURCES
from recfolio.data.preparation import PROTOCOLS, Prepared, prepare, run_filters, source_label
from recfolio.evaluation.significance import paired_tests, significance
from recfolio.settings import Settings
from recfolio.studies.bias import frequencies
from recfolio.studies.choices import choose_algorithms, evaluate_on
from recfolio.studies.claims import CLAIMS, UNTESTABLE, Evidence, judge
from recfolio.studies.comparative import fixed_algorithms, sweep_curves

LABELS = ["dataset", "protocol", "source"]


@dataclass(frozen=True, eq=False, repr=False)
class Replication:
    """One dataset under one protocol. ``table2`` and ``figure2`` have a ``split`` column."""

    prepared: Prepared
    table2: pd.DataFrame
    figure2: pd.DataFrame
    paired: pd.DataFrame
    evidence: list[Evidence]
    skipped: dict[str, str]


def untuned_by_default(settings: Settings) -> Settings:
    """Settings tuned on one split have seen the others' test sets: tune in each, or not at all."""
    return settings.but(tune=bool(settings.tune), algorithms=PAPER)


def _family(dataset: Dataset) -> str:
    if not dataset.named:
        return "other"
    return "lastfm" if dataset.name == "lastfm" else "movielens"


def _stacked(tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
    numbered = [table.assign(split=at) for at, table in enumerate(tables)]
    return pd.concat(numbered, ignore_index=True) if numbered else pd.DataFrame()


def replicate(dataset: Dataset, settings: Settings) -> Replication:
    """Repeat both analyses on ``settings.splits`` splits. Paired tests are on the first."""
    settings = untuned_by_default(settings)
    prepared, repeats = prepare(dataset, "bias", settings), range(settings.splits)
    data, splitters = prepared.interactions, [prepared.splitter(at) for at in repeats]
    choices = [choose_algorithms(prepared, splitter=splitter) for splitter in splitters]
    skipped = dict(choices[0].skipped)

    comparative, curves = run_filters(dataset, "comparative", settings.but(tune=False)), []
    if comparative.problem:
        skipped["comparative analysis"] = comparative.problem
    else:
        curves = sweep_curves(comparative, fixed_algorithms(comparative), settings.splits)

    runs = [(splitters[at], choices[at].algorithms, settings.seed + at) for at in repeats]
    evidence = []
    for at, evaluation in enumerate(
        evaluate_on(data, runs, settings.n, f"Repeating {dataset.name}")
    ):
        if at == 0:
            paired = prepared.labelled(paired_tests(evaluation.per_user, settings.seed))
        # Tukey-Kramer depends on the number of groups, and the claims are about four.
        four = evaluation.per_user[evaluation.per_user["algorithm"].isin(PAPER)]
        evidence.append(
            Evidence(
                dataset=dataset.name,
                family=_family(dataset),
                density=len(data) / (len(data.users) * len(data.items)),
                n=settings.n,
                table2=evaluation.summary,
                significance=significance(four),
                figure1=frequencies(evaluation),
                figure2=curves[at] if curves else None,
            )
        )
    table2 = prepared.labelled(_stacked(one.table2 for one in evidence))
    return Replication(prepared, table2, _stacked(curves), paired, evidence, skipped)


def replicate_all(datasets: Sequence[Dataset], settings: Settings) -> list[Replication]:
    """Every dataset under both protocols, or under the one that the settings name."""
    protocols = [settings.protocol] if settings.protocol else PROTOCOLS
    return [replicate(one, settings.but(protocol=p)) for one in datasets for p in protocols]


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
    protocols = dict.fromkeys(one.prepared.protocol for one in replications)
    present = {one.prepared.name for one in replications}
    absent = [name for name in ("lastfm", "hetrec-ml", "ml-1m", "facebook") if name not in present]
    for claim in CLAIMS:
        stated = {"statement": claim.statement, "test": claim.test}
        for one in replications:
            row = judge(claim, one.evidence)
            source = source_label(one.prepared.dataset, claim.study)
            if source != "the paper's data" and row["verdict"] != UNTESTABLE:
                row["evidence"] = f"On other data than the claim is about. {row['evidence']}"
            names = {"dataset": one.prepared.name, "protocol": one.prepared.protocol}
            yield {"claim": claim.number, **names, **row, "source": source, **stated}
        for name in absent:
            if (name == "ml-1m") == (claim.study == "comparative"):
                why = "was not part of this run" if name in SOURCES else "is private"
                for protocol in protocols:
                    row = {"verdict": UNTESTABLE, "passed": 0, "splits": 0}
                    row |= {"evidence": f"The data {why}.", "source": "the paper's data"}
                    yield {
                        "claim": claim.number,
                        "dataset": name,
                        "protocol": protocol,
                        **row,
                        **stated,
                    }


def claims_table(replications: Sequence[Replication]) -> pd.DataFrame:
    """A verdict for each claim, dataset and protocol, also for the paper's data that is absent."""
    return pd.DataFrame(_verdicts(replications))
