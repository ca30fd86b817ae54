"""Build the book from the committed notebooks and the docs, without running any notebook.

    python book/build.py [FOLDER]

It fails on a link that leads nowhere, and on anything that a page would fetch from a network.
"""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

import nbformat
from bs4 import BeautifulSoup

import explorables
import listings
import pages
from recfolio.notebook import files as notebooks

ROOT = Path(__file__).resolve().parents[1]
MARK = ".buildinfo"  # Sphinx leaves this in a folder that it has built


def git(*arguments: str) -> str:
    if not shutil.which("git"):
        return ""
    return subprocess.run(["git", *arguments], cwd=ROOT, capture_output=True, text=True).stdout


def lay_out(source: Path) -> None:
    """The sources keep their places in the repository, so that their links still lead there."""
    shutil.copytree(ROOT / "book", source, ignore=shutil.ignore_patterns("__pycache__"))
    for folder in ("docs", "examples"):
        shutil.copytree(ROOT / folder, source / folder)
    for folder in ("data", "notebooks", "solutions", "code", "static/figures"):
        (source / folder).mkdir()
    shutil.copytree(ROOT / "docs" / "tables", source / "static" / "tables")
    for file in ("data/README.md", "LICENSE", "CHANGELOG.md"):
        shutil.copyfile(ROOT / file, source / file)

    repository = pages.github_repository(git("remote", "-v"))
    branch = (git("branch", "--show-current").strip() or git("rev-parse", "HEAD")).strip()
    figures, chapters = {}, []
    for path in notebooks.shipped_notebooks():
        notebook, run = notebooks.read(path), pages.ways_to_run(path, repository, branch)
        nbformat.write(pages.take_solutions(notebook, path), source / "solutions" / path.name)
        figures[path.stem] = pages.chapter(notebook, path, source / "static", run)
        chapters.append(pages.entry(notebook, path))
        nbformat.write(notebook, source / "notebooks" / path.name)

    readme, index = (
        (ROOT / "README.md").read_text("utf-8"),
        (source / "index.md").read_text("utf-8"),
    )
    index = index.replace("<!-- chapters -->", "\n".join(chapters))
    texts = {
        "index.md": index.replace("<!-- findings -->", pages.findings(readme, figures)),
        "start.md": pages.getting_started(readme),
        "glossary.md": pages.glossary(),
        "static/vega.js": explorables.script(),
        **listings.pages(),
    }
    for name, text in texts.items():
        (source / name).write_text(text, "utf-8")


def faults(site: Path) -> Iterator[str]:
    """Each link within the site that leads nowhere, and each thing that needs a network."""
    parsed = cache(lambda page: BeautifulSoup(page.read_text("utf-8"), "html.parser"))
    for page in site.resolve().rglob("*.html"):
        for tag in () if "_static" in page.parts else parsed(page).select("[href], [src]"):
            address = urlsplit(text := str(tag.get("href") or tag.get("src") or ""))
            target = (page.parent / unquote(address.path)).resolve() if address.path else page
            if address.netloc or address.scheme:
                is_sound = tag.name == "a" or address.scheme == "data"
            elif address.fragment and target.suffix == ".html" and target.exists():
                is_sound = bool(parsed(target).find(id=unquote(address.fragment)))
            else:
                is_sound = target.exists()
            if not is_sound:
                yield f"{page.name}: {text}"


def main() -> None:
    site = Path(sys.argv[1]) if sys.argv[1:] else ROOT / "_book"
    if any(site.glob("*")) and not (site / MARK).exists():
        sys.exit(f"{site} holds something other than a book. Name another folder.")
    with tempfile.TemporaryDirectory() as scratch:
        source, built = Path(scratch, "source"), Path(scratch, "html")
        lay_out(source)
        sphinx = [sys.executable, "-m", "sphinx", "--quiet", "--fail-on-warning", "--keep-going"]
        if subprocess.run(
            [*sphinx, "--doctree-dir", Path(scratch, "trees"), source, built]
        ).returncode:
            sys.exit("The book could not be built.")
        if found := list(faults(built)):
            sys.exit("\n".join(["These links are broken, or need a network:", *found]))
        shutil.rmtree(site, ignore_errors=True)
        shutil.copytree(built, site)
    print(f"The book is at {site / 'index.html'}")


if __name__ == "__main__":
    main()
