"""Any text as LaTeX that pdflatex accepts with no package."""

import re
import unicodedata
from functools import cache

from pylatexenc.latexencode import unicode_to_latex

LATEX = {mark: f"\\{mark}" for mark in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
    "≥": r"$\geq$",
    "±": r"$\pm$",
    "−": "-",
    "†": r"$^\dagger$",
    "↓": r"$\downarrow$",
}
MARK_LETTERS = dict(zip("ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻ", "abcdefghijklmnoprstuvwxyz", strict=True))
LATEX |= {mark: f"\\textsuperscript{{{letter}}}" for mark, letter in MARK_LETTERS.items()}
# Western letters, Greek ones and punctuation, for which pylatexenc's commands always exist.
USUAL = re.compile(
    "[\\x00-\\u0148\\u014a-\\u017f\\u0391-\\u03a9\\u03b1-\\u03c9\\u2013-\\u2022\\u2026]"
)
NEEDS_T1 = re.compile(r"\\(k\b|guil|quote\w+base|(?i:dh|dj|ng|th)\b)")
SYMBOL = re.compile(r"\\ensuremath\{(\\(?!sq)[a-zA-Z]+)\}|\{(\\text[a-z]+)\}")


@cache
def _character(character: str) -> str:
    if character in LATEX:
        return LATEX[character]
    if unicodedata.category(character) == "Cc":
        return character if character == "\n" else " "
    code = unicode_to_latex(character, unknown_char_policy="keep", unknown_char_warning=False)
    if NEEDS_T1.search(code):
        return rf"{{\fontencoding{{T1}}\selectfont{code}}}"
    if USUAL.match(character) and code.isascii():
        return code
    # XeLaTeX and LuaLaTeX get the character. pdflatex gets its plain letter, or else its number.
    plain = "".join(filter(str.isalnum, unicodedata.normalize("NFKD", character)))
    plain = plain if plain and plain.isascii() else f"(U+{ord(character):04X})"
    either = rf"\ifdefined\Umathchar {character}\else {plain}\fi"
    if symbol := SYMBOL.fullmatch(code):  # it may need a package
        either = rf"\ifdefined{symbol[1] or symbol[2]}{code}\else{either}\fi"
    return f"{{{either}}}"


def as_latex(text: str) -> str:
    """Special characters as commands, and the rest as it is.

    >>> print(as_latex("γ = 5% & é"))
    \\ensuremath{\\gamma} = 5\\% \\& \\'e
    """
    return "".join(map(_character, unicodedata.normalize("NFC", text)))
