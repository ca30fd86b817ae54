"""A figure as PNG and PDF, laid out and drawn as few times as can be."""

import io
from pathlib import Path

import PIL.Image
from matplotlib import rc_context
from matplotlib.figure import Figure

SCREEN_DPI = 90


def render(figure: Figure, path: Path | None = None) -> bytes:
    """A PNG for the screen. With a ``path``, a sharper one goes there, and a PDF beside it."""
    if engine := figure.get_layout_engine():
        engine.execute(figure)
    screen = io.BytesIO()
    with rc_context({"figure.constrained_layout.use": False}):  # or each save lays it out again
        figure.set_layout_engine(None)
        if path is None:
            figure.savefig(screen, dpi=SCREEN_DPI, metadata={"Software": None})
            return screen.getvalue()
        path.parent.mkdir(parents=True, exist_ok=True)
        figure.savefig(path, dpi=2 * SCREEN_DPI)
        figure.savefig(path.with_suffix(".pdf"), metadata={"CreationDate": None})
    with PIL.Image.open(path) as sharp:
        sharp.convert("RGB").reduce(2).save(screen, "png")
    return screen.getvalue()
