"""Bytes to text."""

import chardet

from recfolio.errors import RecfolioError

# Left to choose among all encodings, chardet is often wrong on a file that is mostly digits.
ENCODINGS = [
    *("utf-8", "utf-8-sig", "ascii", "cp1252"),
    *(f"utf-{bits}{order}" for bits in (16, 32) for order in ("", "-le", "-be")),
]


def decode(
    raw: bytes, source: str, encoding: str | None = None, errors: str = "strict"
) -> tuple[str, str]:
    """The text, with plain line ends, and the name of its encoding."""
    encoding = (
        encoding
        or chardet.detect(raw, max_bytes=max(1, len(raw)), include_encodings=ENCODINGS)["encoding"]
    )
    remedy = "Save it as UTF-8 CSV or as xlsx, or name its encoding, such as latin-1 or cp1251."
    try:
        text = raw.decode(encoding, errors) if encoding else None
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise RecfolioError(f"{source}, line {line}: this is not {encoding}. {remedy}") from None
    if text is None or "\0" in text:
        raise RecfolioError(f"{source}: this is not text in a usual encoding. {remedy}")
    if text.startswith("ï»¿"):  # UTF-8's byte order mark, read as another encoding
        raise RecfolioError(f"{source}: it is marked as utf-8, but part of it is not. {remedy}")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.lstrip("\ufeff"), str(encoding)
