"""What `recfolio describe` says about a dataset."""

from typing import Any

import numpy as np
import pandas as pd

from recfolio.core.filters import Dataset, Likes, apply_filters
from recfolio.errors import RecfolioError
from recfolio.paper.protocols import prepare_by, splitter_by
from recfolio.settings import Settings


def facts_of(dataset: Dataset, settings: Settings) -> dict[str, Any]:
    data = dataset.interactions
    times = dataset.interactions.events.times
    bias, comparative = (
        prepare_by(dataset, study, settings, strict=False) for study in ("bias", "comparative")
    )
    notes = [*dataset.notes, *dict.fromkeys(bias.notes + comparative.notes)]
    problems = [analysis.problem for analysis in (bias, comparative) if analysis.problem]
    splitter = splitter_by(bias, settings)
    if not bias.problem:
        try:
            notes += filter(None, [splitter(bias.interactions).note])
        except RecfolioError as error:
            problems.append(str(error))
    span = np.array([] if times is None or not len(times) else [times.min(), times.max()], int)
    preview = dataset.preview if len(dataset.preview) else data.to_frame().head()
    return {
        "read": data.size(),
        "liked": apply_filters(dataset, [Likes(settings.min_rating)], False).interactions.size(),
        "prepared": bias.interactions.size(),
        "prepared_comparative": comparative.interactions.size(),
        "feedback": dataset.feedback,
        "first_rows": preview.to_dict("records"),
        "time_span": span.astype("M8[s]").astype(str).tolist(),
        "repeated_pairs": int((data.counts > 1).sum()),
        "protocol": bias.protocol,
        "steps": bias.steps.to_dict("records"),
        "protocol_comparative": comparative.protocol,
        "steps_comparative": comparative.steps.to_dict("records"),
        "notes": [*notes, *problems],
        "problems": problems,
    }


def as_text(facts: dict[str, Any]) -> str:
    def table(name: str) -> str:
        return pd.DataFrame(facts[name]).to_string(index=False)

    span = " to ".join(facts["time_span"]).replace("T", " ")
    lines = [
        *(note for note in facts["notes"] if note not in facts["problems"]),
        f"The times run from {span} (UTC)." if span else "There are no times.",
        f"Pairs that repeat: {facts['repeated_pairs']:,}.",
        "\nThe first rows, as they were understood:",
        table("first_rows"),
        f"\nThe bias analysis ({facts['protocol']}):",
        table("steps"),
        f"\nThe comparative analysis ({facts['protocol_comparative']}):",
        table("steps_comparative"),
    ]
    return "\n".join(lines)
