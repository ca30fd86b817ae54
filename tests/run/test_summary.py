"""What the terminal says at the end of a run."""

from recfolio.report.record import Record
from recfolio.run.summary import reproduced, summary

PAPERS = {"sha256": "", "in_paper": True}


def test_only_the_papers_data_under_its_parameters_counts_as_reproduced():
    record = Record(
        name="03",
        reproduces=("Table 2", ["a", "b", "c"]),
        data={"a": PAPERS, "b": PAPERS, "mine": {"sha256": ""}},
        unlike_paper=["b"],
        skipped={"c": "Not available."},
        read=["/held.py", "/weights.npy"],
        rerun={"originals": {"/held.py": "rerun/held.py"}},
    )
    assert reproduced(record) == (["a"], ["b", "c"])
    assert summary([record, record]).splitlines() == [
        "Ran 03 on a, b and mine (not the paper's data).",
        "Reproduced: the paper's Table 2 for a.",
        "Not reproduced: the paper's Table 2 for b and c.",
        "Skipped c: Not available.",
        "The folder holds a copy of /held.py, as rerun/held.py.",
        "Your code needs /weights.npy, which the folder does not hold. Whoever verifies the folder "
        "needs it too.",
    ]
