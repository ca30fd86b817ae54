"""How large a file may be, once it is unpacked."""

import numpy as np

from recfolio.errors import RecfolioError

MAX_BYTES = 4 * 2**30
MAX_ROWS = 150_000_000
MAX_COLUMNS = 2000
CELL_BYTES = 8


def check_size(source: str, size: int = 0, rows: int = 0) -> None:
    if size > MAX_BYTES or rows > MAX_ROWS:
        raise RecfolioError(
            f"{source}: it is beyond the limit of {MAX_BYTES / 2**30:g} GiB (unpacked) or "
            f"{MAX_ROWS:,} rows. Drop the columns you do not need, or take a sample of the users."
        )


def count_lines(text: bytes) -> int:
    """In pieces that fit the processor's cache, NumPy counts much faster than ``bytes.count``."""
    pieces = np.array_split(np.frombuffer(text, np.uint8), 1 + len(text) // 2**18)
    ends = [end for end in b"\n\r" if end in text]
    return 1 + max(
        (sum(int(np.count_nonzero(one == end)) for one in pieces) for end in ends), default=0
    )
