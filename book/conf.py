"""Sphinx's settings for the book. `book/build.py` lays out its sources."""

from html import escape
from typing import Any

from bs4 import BeautifulSoup
from docutils import nodes
from latex2mathml.converter import convert

project = html_title = "recfolio"
extensions = ["myst_nb"]
nb_execution_mode = "off"
nb_merge_streams = True
myst_enable_extensions = ["dollarmath", "deflist", "html_image"]
myst_heading_anchors = 3

html_theme = "sphinx_book_theme"
html_theme_options = {
    "use_download_button": False,
    "use_fullscreen_button": False,
    "article_header_end": ["search-button.html"],
    "navbar_persistent": [],
    "footer_content_items": [],
    "home_page_in_toc": True,
}
html_context = {"default_mode": "light"}  # the figures are drawn on white
html_static_path = ["static"]
html_css_files = ["book.css"]
html_copy_source = html_show_copyright = False
html_show_search_summary = False  # a page that is opened from disk cannot fetch another
html_math_renderer = "mathml"

LONG_PAGE = 4  # sections


def _formula(translator: Any, node: nodes.Element) -> None:
    """MathML needs neither a script nor a network."""
    is_block = isinstance(node, nodes.math_block)
    translator.body.append(convert(node.astext(), display="block" if is_block else "inline"))
    raise nodes.SkipNode


def _list_sections(app: Any, name: str, template: str, context: dict[str, Any], tree: Any) -> None:
    """The theme lists them only in a margin, for which few screens have room."""
    body = BeautifulSoup(context.get("body", ""), "html.parser")
    headings = body.select("section > h2")
    if len(headings) >= LONG_PAGE:
        links = "".join(
            f'<li><a href="#{one.parent["id"]}">{escape(one.text.removesuffix("#"))}</a></li>'
            for one in headings
        )
        nav = f'<nav class="sections"><b>On this page</b><ul>{links}</ul></nav>'
        headings[0].parent.insert_before(BeautifulSoup(nav, "html.parser"))
        context["body"] = str(body)


def setup(app: Any) -> None:
    app.connect("html-page-context", _list_sections)
    app.add_html_math_renderer("mathml", (_formula, None), (_formula, None))
