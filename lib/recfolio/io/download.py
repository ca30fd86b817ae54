"""Fetching an official archive."""

import os
from contextlib import suppress
from pathlib import Path

from recfolio.errors import Unavailable
from recfolio.locations import data_folder, is_on, user_data_folder

GROUPLENS = "https://files.grouplens.org/datasets/"
TIMEOUT_SECONDS = 10
ATTEMPTS = 3


def _writable_folder() -> Path:
    folder = data_folder()
    existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    return folder if os.access(existing, os.W_OK) else user_data_folder()


def _retrieve(url: str, sha256: str | None, target: Path) -> Path:
    import pooch

    store = pooch.create(
        target.parent,
        base_url="",
        registry={target.name: sha256},
        urls={target.name: url},
        retry_if_failed=ATTEMPTS - 1,
    )
    downloader = pooch.HTTPDownloader(progressbar=True, timeout=TIMEOUT_SECONDS)
    return Path(store.fetch(target.name, downloader=downloader))


def download(
    name: str, archive: str, sha256: str | None, site: str = GROUPLENS, save_as: str | None = None
) -> Path:
    """The checked archive on disk. pooch downloads to a temporary name, so no half file stays."""
    place = (data_folder() / save_as).parent if save_as else data_folder()
    remedy = f"Download {site}{archive} and put it, zipped or unpacked, in {place}."
    if is_on("RECFOLIO_OFFLINE"):
        raise Unavailable(f"{name} is not in the data folder, and downloads are off. {remedy}")
    url = f"{(os.environ.get('RECFOLIO_MIRROR') or site).rstrip('/')}/{archive}"
    target = _writable_folder() / (save_as or Path(archive).name)
    try:
        path = _retrieve(url, sha256, target)
    except OSError as error:  # requests' errors are OSErrors too
        causes = {
            "SSLError": "the server's certificate could not be verified",
            "ConnectionError": "no connection to the server",
            "ConnectTimeout": "the server did not answer",
            "ReadTimeout": "the server did not answer",
            "ChunkedEncodingError": "the transfer broke off",
        }
        cause = causes.get(type(error).__name__, error)
        raise Unavailable(f"{name} could not be downloaded: {cause}. {remedy}") from None
    except ValueError:
        raise Unavailable(
            f"{name} was downloaded, but its checksum is not that of the known edition, so it "
            f"was discarded. {remedy}"
        ) from None
    os.umask(mask := os.umask(0o022))
    with suppress(OSError):  # its temporary file was for its owner alone
        path.chmod(0o666 & ~mask)
    return path
