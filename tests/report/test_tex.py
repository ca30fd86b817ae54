"""Whatever a user writes, pdflatex can set it."""

import shutil
import subprocess

import pytest

from recfolio.report.tex import as_latex


def test_no_character_outside_ascii_reaches_pdflatex():
    assert as_latex("γ=1") == r"\ensuremath{\gamma}=1"
    assert as_latex("Zoe\u0308") == as_latex("Zoë") == r"Zo\"e"
    assert as_latex("中") == r"{\ifdefined\Umathchar 中\else (U+4E2D)\fi}"


@pytest.mark.long
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="TeX is not installed")
def test_pdflatex_accepts_every_character(tmp_path):
    codes = [*range(0x3100), 0x4E2D, *range(0xFB00, 0xFB07), *range(0x1D400, 0x1D800), 0x1F600]
    lines = (rf"\textbf{{a{as_latex(chr(code))}b}}\par" for code in codes if code != 10)
    caption = rf"\begin{{table}}\caption{{{as_latex('γ ≤ ą Я 中 ế ⊤ €')}}}\end{{table}}"
    text = "\n".join(
        [r"\documentclass{article}\begin{document}", caption, *lines, r"\end{document}"]
    )
    (tmp_path / "a.tex").write_text(text, "utf-8")
    done = subprocess.run(
        ["pdflatex", "-interaction=nonstopmode", "a.tex"], cwd=tmp_path, capture_output=True
    )
    assert not [line for line in done.stdout.splitlines() if line.startswith((b"!", b"l."))]
