"""A figure as PNG and PDF, laid out and drawn as few times as can be."""

import io
from pathlib import Path

import PIL.Image
from matplotlib import rc_context
from matplotlib.figure import Figure

from recfolio.storage.files import whole, write

SCREEN_DPI = 90
_PALETTE = PIL.Image.Quantize.MAXCOVERAGE


def render(figure: Figure, path: Path | None = None) -> bytes:
    """A PNG at twice the screen's resolution. A ``path`` gets one too, and a PDF."""
    if engine := figure.get_layout_engine():
        engine.execute(figure)
    drawn = io.BytesIO()
    screen = io.BytesIO()
    with rc_context({"figure.constrained_layout.use": False}):  # or each save lays it out again
        figure.set_layout_engine(None)
        if path:
            with whole(path.with_suffix(".pdf")) as draft:
                figure.savefig(draft, metadata={"CreationDate": None})
        figure.savefig(drawn, dpi=2 * SCREEN_DPI)
    if path:
        write(path, drawn.getvalue())
    with PIL.Image.open(drawn) as sharp:  # a palette keeps the notebooks small
        sharp.convert("RGB").quantize(method=_PALETTE).save(screen, "png")
    return screen.getvalue()
