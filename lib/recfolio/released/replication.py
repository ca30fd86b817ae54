"""Both analyses over many splits, from a `Settings`."""

from collections.abc import Sequence

from recfolio.algorithms.neighbours import IKNN
from recfolio.data.dataset import Dataset
from recfolio.experiments import run_experiment
from recfolio.paper.claims import IKNN_K_VALUES
from recfolio.paper.printed import ALGORITHMS
from recfolio.paper.repeated import Replication, against_paper, claims_table, replication, spread  # noqa: F401
from recfolio.released.choices import choose_algorithms
from recfolio.released.comparative import fixed_algorithms, sweep
from recfolio.released.preparation import PROTOCOLS, prepare, run_filters
from recfolio.settings import Settings


def untuned_by_default(settings: Settings) -> Settings:
    return settings.but(tune=bool(settings.tune), algorithms=ALGORITHMS)


def replicate(dataset: Dataset, settings: Settings) -> Replication:
    settings = untuned_by_default(settings)
    bias = prepare(dataset, "bias", settings)
    splitters = [bias.splitter(at) for at in range(settings.splits)]
    choices = [choose_algorithms(bias, splitter=splitter) for splitter in splitters]
    results = run_experiment(
        bias.interactions, splitters, [c.algorithms for c in choices], [settings.n]
    )
    other = run_filters(dataset, "comparative", settings.but(tune=False))
    swept = None if other.problem else sweep(other, fixed_algorithms(other), settings.splits)
    by_k, series = {k: IKNN(k) for k in IKNN_K_VALUES}, ["f1", "popularity_pct", "diversity"]
    iknn = run_experiment(bias.interactions, splitters, by_k, [settings.n], series, details=False)
    return replication(bias, results, other, swept, choices[0].skipped, iknn)


def replicate_all(datasets: Sequence[Dataset], settings: Settings) -> list[Replication]:
    protocols = [settings.protocol] if settings.protocol else PROTOCOLS
    return [replicate(data, settings.but(protocol=p)) for data in datasets for p in protocols]
