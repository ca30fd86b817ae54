"""Bytes to text."""

import chardet

from recfolio.errors import RecfolioError

# Left to choose among all encodings, chardet is often wrong on a file that is mostly digits.
ENCODINGS = [
    *("utf-8", "utf-8-sig", "ascii", "cp1252"),
    *(f"utf-{bits}{order}" for bits in (16, 32) for order in ("", "-le", "-be")),
]
EXAMINED_BYTES = 2**24
REMEDY = "Save it as UTF-8 CSV or as xlsx, or name its encoding, such as latin-1 or cp1251."


def as_utf8(
    raw: bytes, source: str, encoding: str | None = None, errors: str = "strict"
) -> tuple[bytes, str]:
    """The text in UTF-8, and the name of the encoding that it had."""
    encoding = (
        encoding
        or chardet.detect(raw, max_bytes=EXAMINED_BYTES, include_encodings=ENCODINGS)["encoding"]
    )
    if encoding == "ascii":  # a part of UTF-8, which the rest of a long file may need
        encoding = "utf-8"
    try:
        if encoding and not (encoding == "utf-8" and raw.isascii()):
            raw = raw.decode(encoding, errors).lstrip("\ufeff").encode()
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise RecfolioError(f"{source}, line {line}: this is not {encoding}. {REMEDY}") from None
    if not encoding or b"\0" in raw:
        raise RecfolioError(f"{source}: this is not text in a usual encoding. {REMEDY}")
    if raw.startswith("ï»¿".encode()):  # UTF-8's byte order mark, read as another encoding
        raise RecfolioError(f"{source}: it is marked as utf-8, but part of it is not. {REMEDY}")
    return raw, encoding
