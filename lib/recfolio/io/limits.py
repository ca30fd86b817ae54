"""How large a file may be, once it is unpacked."""

from recfolio.errors import RecfolioError

MAX_BYTES = 4 * 2**30
MAX_ROWS = 150_000_000
CELL_BYTES = 8


def check_size(source: str, size: int = 0, rows: int = 0) -> None:
    if size > MAX_BYTES or rows > MAX_ROWS:
        raise RecfolioError(
            f"{source}: it is beyond the limit of {MAX_BYTES / 2**30:g} GiB (unpacked) or "
            f"{MAX_ROWS:,} rows. Drop the columns you do not need, or take a sample of the users."
        )
