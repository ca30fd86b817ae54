"""What a run's manifest keeps of one notebook, and from which the report is made.

Stored folders of every release are read into these types, so a new field needs a default.
"""

from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from recfolio.report.command import command_without_folders
from recfolio.report.tables import View

# The later lines of a note or a warning may have users' ids, or folders, as examples.
FirstLine = Annotated[str, AfterValidator(lambda text: text.partition("\n")[0])]
Command = Annotated[str, AfterValidator(command_without_folders)]

PERSONAL_FILES = (
    "splits/",
    "lists/",
    "notebooks/",
    "rerun/",
    "tables/per_user.csv",
    "tables/study_per_user.csv",
    "tables/example_lists.csv",
    "tables/before_and_after.csv",
)


class Stored(BaseModel):
    model_config = ConfigDict(extra="allow", coerce_numbers_to_str=True)


class Block(Stored):
    """A table (``view``), a text (``paragraphs``) or a figure (``caption`` and ``width``)."""

    files: list[str] = Field(min_length=1)
    view: View | None = None
    paragraphs: list[str] | None = None
    caption: str | None = None
    width: int | None = None
    lead: int = 0  # those of the highest open the report


class DataFacts(Stored):
    sha256: str
    notes: list[FirstLine] = []
    in_paper: bool = False
    users: int | None = None
    items: int | None = None
    interactions: int | None = None


class Rerun(Stored):
    """What is kept under ``rerun/``, and which data files a rerun needs."""

    notebook: str | None = None  # the copy of the notebook, unless it is a shipped one
    copies: list[str] = []
    originals: dict[str, str] = {}  # each copied file, and its copy
    data: dict[str, tuple[str, str | None]] = {}  # by what was typed: where it was, and its hash
    withheld: dict[str, str] = {}  # the hash of each copy that `share` has left out


class Recipe(Stored):
    """An algorithm by its key or its FILE.py:CLASS, with what differs from its defaults."""

    algorithm: str
    values: dict[str, Any] = {}
    parts: dict[str, "Recipe | list[Recipe]"] = {}  # the algorithms that it wraps


class Pick(Stored):
    """What `recommend` needs of a study on one dataset."""

    source: str  # the data, as it was typed
    row: str  # the one that the report advises
    rows: dict[str, Recipe]  # all that can be fitted again
    n: int
    repeatable: bool


class SweepRun(Stored):
    parameters: dict[str, str]
    folder: str
    label: str | None = None


class Record(Stored):
    name: str
    title: str = ""

    # What it ran with.
    parameters: dict[str, Any] = {}
    given: dict[str, Any] | None = None  # those that the user set
    data: dict[str, DataFacts] = {}
    inputs: dict[str, str] = {}  # the hash of each file that a parameter names
    read: list[str] = []  # any other files that the user's code needs
    opened: list[str] = []  # the data files that it read. They are not kept
    versions: dict[str, str] = {}
    rerun: Rerun | None = None

    # What it wrote.
    files: list[str] = []
    digests: dict[str, str] = {}
    left_out: list[str] = []  # tables that are not kept with the folder
    personal: list[str] = []  # tables with a column of users

    picks: dict[str, Pick] | None = None  # by dataset

    # What the report shows.
    report_title: str | None = None
    subtitle: str | None = None
    advice: list[str] = []
    summary: list[str] = []
    verdict: list[str] = []
    findings: list[str] = []
    blocks: list[Block] = []
    leaders: View | None = None  # these two are only in folders of version 0.2
    choice: list[str] = []
    commands: dict[str, Command] = {}
    skipped: dict[str, str] = {}
    warnings: list[FirstLine] = []
    whole_warnings: list[str] = []  # for the terminal. The manifest leaves them out
    out_of_date: str | None = None
    is_shared: bool | None = None  # whether `share` wrote the folder

    # How it stands to the paper.
    reproduces: tuple[str, list[str]] | None = None  # which tables, for which datasets
    unlike_paper: list[str] = []
    own_study: bool = False

    # Its place in a sweep, or the sweep's own runs.
    in_sweep: str | None = None
    stamp: str | None = None
    runs: list[SweepRun] | None = None

    def is_personal(self, file: str) -> bool:
        """Whether one of its files may say something about a single person."""
        stem = file.rpartition(".")[0]  # a table's LaTeX goes with its CSV
        return file.startswith(PERSONAL_FILES) or f"{stem}.csv" in self.personal
