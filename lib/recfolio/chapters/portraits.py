"""Part of notebook 10: the paper's portraits of WMF and IKNN, under its tuning and a fair one."""

import pandas as pd

from recfolio.chapters.domains import Study
from recfolio.evaluation.catalog import METRICS
from recfolio.evaluation.significance import geometric_mean
from recfolio.notebook.page import Page
from recfolio.report.tables import by_dataset, interval, wide

THREE = ["uknn", "iknn", "wmf"]
PORTRAITS = {
    "WMF is the most accurate (F-1)": ("wmf", "f1"),
    "WMF's lists are the most diverse": ("wmf", "diversity"),
    "WMF's lists are the least popular": ("wmf", "popularity_pct"),
    "IKNN has the widest catalog coverage": ("iknn", "catalog_coverage_pct"),
    "IKNN has the largest effective catalog": ("iknn", "effective_catalog"),
    "IKNN has the highest hit coverage": ("iknn", "hit_coverage_pct"),
}


def leads(means: pd.DataFrame, key: str, metric: str) -> pd.Series:
    """On each dataset, the ratio by which one of the three is ahead of the better other one."""
    values = means.pivot(index="dataset", columns="algorithm", values=metric).reindex(columns=THREE)
    merit = values.dropna() ** METRICS[metric].direction
    return merit[key] / merit.drop(columns=key).max(axis=1)


def show_portraits(page: Page, study: Study) -> None:
    tuned = by_dataset({run.prepared.name: run.tuned.summary for run in study.runs})
    tuned = tuned.groupby(["dataset", "algorithm"]).mean(numeric_only=True).reset_index()
    rows = []
    for tuning, means in {"The paper's tuning": study.table2, "Equal tuning": tuned}.items():
        for claim, (key, metric) in PORTRAITS.items():
            times = leads(means[means["dataset"].isin(study.new_names)], key, metric)
            if len(times):
                rows.append([claim, tuning, (times > 1).sum(), len(times), *geometric_mean(times)])
    columns = ["claim", "tuning", "ahead_on", "datasets", "ratio", "low", "high"]
    if len(table := pd.DataFrame(rows, columns=columns)):
        counts = table["ahead_on"].astype(str) + " of " + table["datasets"].astype(str) + "; "
        shown = wide(table, ["claim"], "tuning", counts + interval(table, "ratio", "{:.2f}"))
        caption = (
            "Each claim among UKNN, IKNN and WMF, under the paper's tuning and under equal tuning. "
            "A cell says on how many of the new datasets it goes that way, and then by what ratio "
            "over the stronger rival, as a geometric mean with its 95% interval."
        )
        page.table("domains_portraits", table, caption, shown)
