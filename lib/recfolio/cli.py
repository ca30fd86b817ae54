"""The command line. Results go to standard output, and notes to standard error."""

import gc
import io
import json
import os
import signal
import sys
import tempfile
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from recfolio.errors import RecfolioError, blamed_on, show_warnings, unknown
from recfolio.locations import is_on

# Each command imports what it needs, so that --help answers at once.
if TYPE_CHECKING:
    import pandas as pd

    from recfolio.settings import Settings

Pairs = Sequence[tuple[str, str]]


def _environment(variable: str, *names: str, **details: Any) -> Callable[[Any], Any]:
    """An option that stands for an environment variable, which notebooks inherit."""

    def export(_context: click.Context, _option: click.Parameter, value: Any) -> None:
        if value:
            os.environ[variable] = str(value)

    return click.option(*names, callback=export, expose_value=False, **details)


offline = _environment("RECFOLIO_OFFLINE", "--offline", is_flag=True, help="Download nothing.")
parameter = click.option(
    "-p", "pairs", nargs=2, multiple=True, metavar="NAME VALUE", help="Set a parameter."
)
length = click.option("-n", type=int, help="The length of a list.  [default: 10]")
folder = click.Path(file_okay=False, path_type=Path)
_file = click.Path(dir_okay=False, path_type=Path)
_from_file = click.option(
    "-f", "files", multiple=True, type=_file, metavar="FILE.yml", help="Read parameters from it."
)
_data = click.option(
    "--data", multiple=True, metavar="NAME_OR_PATH", help="A dataset. May be repeated."
)


def _settings(pairs: Pairs, accepted: Sequence[str], n: int | None = None) -> "Settings":
    """``accepted`` has names of parameters, or of groups of them."""
    from recfolio.settings import GROUPS, Settings

    accepted = [part for name in accepted for part in GROUPS.get(name, [name])]
    for name, _ in pairs:
        if name not in accepted:
            raise unknown("parameter", name, accepted)
    return Settings(**{**dict(pairs), **({} if n is None else {"n": n})})


def _given(files: Sequence[Path], pairs: Pairs, data: Sequence[str], varied: Pairs = ()) -> Any:
    """What is typed or varied wins over the files."""
    from recfolio.io.parameter_file import read_parameters

    filed = (pair for file in files for pair in read_parameters(file).items())
    kept = {name: value for name, value in filed if name not in dict(varied)}
    return kept.pop("out", None), kept | dict(pairs) | ({"data": data} if data else {})


def _tidy_up_on_sigterm() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # as after Ctrl-C


def _print_csv(table: "pd.DataFrame") -> None:
    table.to_csv(sys.stdout, index=False, lineterminator="\n")
    sys.stdout.flush()  # so that a full disk is this command's error


class Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            with warnings.catch_warnings(), blamed_on("Your code"):
                show_warnings(lambda text: click.echo(text, err=True))
                return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (RecfolioError, OSError) as error:
            click.echo(f"Error: {error}", err=True)
            ctx.exit(2)


@click.group(cls=Commands)
@click.version_option(package_name="recfolio")
def main() -> None:
    """Evaluate recommenders beyond accuracy."""
    gc.set_threshold(50_000)  # or much of the imports' time goes into collecting
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # ids come back as typed, whatever the locale


@main.command()
@click.argument("names", metavar="[NOTEBOOK]...", nargs=-1)
@_data
@parameter
@_from_file
@click.option(
    "--vary",
    "varied",
    nargs=2,
    multiple=True,
    metavar="NAME A,B,...",
    help="Run once for each value. May be repeated.",
)
@click.option("--out", type=folder, help="The run's folder.  [default: results]")
@offline
@_environment("RECFOLIO_STRICT", "--strict", is_flag=True, help="Fail if a dataset cannot be had.")
@_environment("RECFOLIO_SCHEDULER", "--scheduler", metavar="ADDRESS", help="Use a Dask cluster.")
@_environment("RECFOLIO_THREADS", "--threads", type=click.IntRange(1), help="Local cores to use.")
def run(
    names: Sequence[str],
    data: Sequence[str],
    pairs: Pairs,
    files: Sequence[Path],
    varied: Pairs,
    out: Path | None,
) -> None:
    """Run notebooks and write a report: 00 to 09, or with --data the study of 07.

    A NOTEBOOK is a number (03), a name (bias_analysis), or the path of your own copy.
    """
    from recfolio.run import runner
    from recfolio.run.summary import summary
    from recfolio.run.sweep import sweep

    _tidy_up_on_sigterm()
    usual_out, parameters = _given(files, pairs, data, varied)
    out = out or Path(usual_out or "results")
    strict = is_on("RECFOLIO_STRICT")
    if varied:
        failed = sweep(names, parameters, varied, out, strict)
        if (out / "index.html").exists():
            click.echo(f"Report: {out / 'index.html'}")
        if failed:
            causes = (f"With {label}: {cause}" for label, cause in failed.items())
            raise click.ClickException(
                "\n".join([*causes, "The same command runs only these again."])
            )
        return
    try:
        records = runner.run(names, parameters, out, strict)
    except runner.NotebookFailed as error:
        raise click.ClickException(str(error)) from None
    click.echo(f"{summary(records)}\nReport: {out / 'index.html'}")
    if parameters.get("data") and any(record.picks for record in records):
        click.echo(f"To make the lists: recfolio recommend {out} > lists.csv")


@main.command()
@_data
@parameter
@_from_file
@click.option("--out", type=folder, required=True, help="The folder for the splits.")
@offline
def split(data: Sequence[str], pairs: Pairs, files: Sequence[Path], out: Path) -> None:
    """Write the splits of notebook 07 for another tool, and fit nothing."""
    from recfolio.run.splits import write_study_splits

    _tidy_up_on_sigterm()
    for path in write_study_splits(_given(files, pairs, data)[1], out):
        click.echo(path)


@main.command("verify")
@click.argument("directory", metavar="FOLDER", type=folder)
@click.option("--trust", is_flag=True, help="Also run the code in it that is not recfolio's.")
@offline
def verify_folder(directory: Path, trust: bool) -> None:
    """Run a result folder again without the cache, and say which tables agree."""
    from recfolio.run import runner
    from recfolio.run.verify import verify

    os.environ["RECFOLIO_CACHE"] = "off"
    with tempfile.TemporaryDirectory(prefix="recfolio-") as out:
        try:
            agrees = verify(directory, Path(out), click.echo, trust)
        except runner.NotebookFailed as error:
            raise RecfolioError(str(error)) from None
    click.get_current_context().exit(int(not agrees))


@main.command("share")
@click.argument("directory", metavar="FOLDER", type=folder)
@click.argument("out", type=folder)
def share_folder(directory: Path, out: Path) -> None:
    """Copy a result folder to OUT, without anything about a single person."""
    from recfolio.report.words import listed
    from recfolio.run.share import needed_to_verify, share

    left_out = share(directory, out)
    click.echo(f"The copy is in {out}.")
    for part in left_out:
        click.echo(f"Left out: {part}")
    if needed := dict.fromkeys(needed_to_verify(out)):
        click.echo(f"Whoever verifies the copy also needs {listed(needed)}.")


@main.command()
@click.argument("data")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@parameter
@offline
def describe(data: str, as_json: bool, pairs: Pairs) -> None:
    """Show how DATA is read, and what each filter drops."""
    from recfolio.io.loading import load
    from recfolio.run.description import as_text, facts_of

    settings = _settings(pairs, ["reading", "filters", "splitting", "test_fraction", "seed"])
    facts = facts_of(load(data, settings), settings)
    click.echo(json.dumps(facts, indent=1) if as_json else as_text(facts))
    for problem in facts["problems"]:
        click.echo(problem, err=True)


@main.command()
@click.argument("source", metavar="FOLDER_OR_DATA")
@click.option(
    "--algorithm",
    "key",
    metavar="KEY",
    help="Another row of the study. With data: a key such as iknn, or FILE.py:CLASS.",
)
@click.option("--data", metavar="PATH", help="A newer export, in place of the study's data.")
@length
@click.option(
    "--user", "users", multiple=True, metavar="ID", help="Only this user. May be repeated."
)
@click.option("--explain", is_flag=True, help="With data: say what contributes to each score.")
@click.option("--trust", is_flag=True, help="Run code in the folder that is not recfolio's.")
@parameter
@offline
def recommend(
    source: str,
    key: str | None,
    data: str | None,
    n: int | None,
    users: Sequence[str],
    explain: bool,
    trust: bool,
    pairs: Pairs,
) -> None:
    """Print lists as CSV: those of the pick in a run's FOLDER, or of an algorithm on DATA.

    Both learn from all the likes. -p exclude_items FILE names items that must never be listed.
    With DATA, -p also sets the algorithm's own hyperparameters, such as k.
    """
    from recfolio.run import recommending
    from recfolio.spreadsheet import with_quoted_ids
    from recfolio.study.entrants import configure, resolve

    general = "reading", "seed", "n", "repeats", "min_item_users", "exclude_items"
    if (run_folder := Path(source).expanduser()).joinpath("manifest.json").is_file():
        if explain:
            raise RecfolioError("--explain needs a data file and --algorithm, not a run's folder.")
        given = _settings(pairs, general, n).model_dump(exclude_unset=True)
        table = recommending.from_folder(run_folder, key, data, given, users, trust)
    elif key is None or data:
        raise RecfolioError(
            f"{source} is no run's folder. If it is data, give --algorithm and no --data."
        )
    else:
        algorithm = resolve(key)
        pairs = [(name.removeprefix(f"{algorithm.key}."), value) for name, value in pairs]
        own = {name: value for name, value in pairs if name.partition(".")[0] in vars(algorithm)}
        others = [pair for pair in pairs if pair[0] not in own]
        settings = _settings(others, [*general, "listing", *vars(algorithm)], n)
        table = recommending.from_data(source, configure(algorithm, own), settings, users, explain)
    _print_csv(with_quoted_ids(table))


@main.command("evaluate")
@click.option("--train", required=True, metavar="FILE", help="The training interactions.")
@click.option("--test", required=True, metavar="FILE", help="The held-out interactions.")
@click.option(
    "--lists", "first", required=True, multiple=True, metavar="NAME=FILE...", help="Lists to score."
)
@click.argument("more", metavar="", nargs=-1)
@length
@parameter
@click.option("--out", type=folder, help="Also write the tables, under tables/ in this folder.")
def evaluate_lists(
    train: str,
    test: str,
    first: Sequence[str],
    more: Sequence[str],
    n: int | None,
    pairs: Pairs,
    out: Path | None,
) -> None:
    """Score any tool's lists, and print the summary as CSV."""
    from recfolio.evaluation.significance import paired_tests
    from recfolio.io.lists import named_files
    from recfolio.io.loading import file_label
    from recfolio.report.record import Record
    from recfolio.report.tables import View, write_csv
    from recfolio.run import folder as run_folder
    from recfolio.run import manifest
    from recfolio.spreadsheet import inert
    from recfolio.storage.files import is_private, parts_of
    from recfolio.storage.transaction import staging
    from recfolio.study.evaluate import ACCEPTED, evaluate

    settings = _settings(pairs, ACCEPTED, n)
    files = named_files((*first, *more))
    if out:
        run_folder.read_manifest(out, evaluation=True)

    result = evaluate(
        train, test, files, **{k: getattr(settings, k) for k in settings.model_fields_set}
    )
    summary = result.summary.assign(protocol="", source=manifest.AS_GIVEN)
    summary.insert(0, "dataset", file_label(test))
    tables = {"table2": summary, "checks": result.checks, "per_user": result.per_user}
    notes = result.notes
    if len(result.lists) > 1:
        tests = paired_tests(result.per_user, settings.seed)
        tables |= {"uniqueness": result.uniqueness, "significance": tests}
        tables["comparisons"] = verdicts = result.comparisons
        brief = ["metric", "algorithm_a", "algorithm_b", "difference", "holm_p", "verdict"]
        brief = ["cutoff", *brief] if "cutoff" in summary else brief
        notes += [View.of(result.uniqueness, "\nUniqueness").to_text()]
        notes += [View.of(verdicts[brief], "\nIs the first better than the second?").to_text()]
    for note in notes:
        click.echo(note, err=True)
    if out:
        written = {f"tables/{name}.csv": table for name, table in tables.items()}
        given = {"train": train, "test": test, "lists": files, "n": settings.n, **dict(pairs)}
        record = Record(name=manifest.EVALUATION, files=list(written), parameters=given)
        inputs = filter(None, (train, test, *files.values(), settings.items_file))
        read = [part for file in inputs for part in parts_of(Path(file).expanduser())]
        with staging(out, is_private(read, out)) as staged:
            for file, table in written.items():
                write_csv(table, staged / record.name / file)
            run_folder.commit(staged, out, [record], read)
    _print_csv(inert(summary))


@main.command()
@click.argument("directory", metavar="DIR", type=folder)
@click.option("--student", is_flag=True, help="Leave out the solutions and the outputs.")
@click.option("--nbgrader", "graded", is_flag=True, help="Write a course for nbgrader to mark.")
def init(directory: Path, student: bool, graded: bool) -> None:
    """Copy the notebooks to DIR for editing. Existing files are never overwritten."""
    from recfolio.notebook.course import copy_all

    if student and graded:
        raise RecfolioError("Leave out --student: nbgrader generate_assignment makes those copies.")
    written, kept = copy_all(directory, student, graded)
    for path in written:
        click.echo(path)
    for path in kept:
        click.echo(f"{path} exists already, and was left as it is.", err=True)
