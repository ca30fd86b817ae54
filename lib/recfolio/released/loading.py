"""The datasets for one use."""

from collections.abc import Callable

from recfolio.data.dataset import Dataset
from recfolio.io.loading import file_label, load, load_available  # noqa: F401
from recfolio.paper.protocols import USUAL_DATA
from recfolio.settings import Settings


def choose(
    use: str, settings: Settings, read: Callable[[str], Dataset]
) -> tuple[list[Dataset], dict[str, str]]:
    return load_available(settings.data or USUAL_DATA[use], read)
