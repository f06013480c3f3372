"""Sections as text and as HTML. Whatever they hold is shown as it is, never as markup."""

import textwrap
from collections.abc import Iterator, Sequence
from html import escape
from typing import NamedTuple

_WIDTH = 100
_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1b1f24; background: #fff;
       max-width: 52rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word }
h2 { margin-top: 2rem; border-bottom: 1px solid #c8ced6; font-size: 1.25rem }
table { border-collapse: collapse; width: 100%; font-size: 0.9rem }
th, td { padding: 0.25rem 0.6rem; border-bottom: 1px solid #e1e5ea; vertical-align: top }
td:first-child { min-width: 9rem }
td:last-child { overflow-wrap: anywhere }
th, pre { background: #f2f4f7 }
pre { padding: 0.6rem; white-space: pre-wrap; overflow-wrap: anywhere; font-size: 0.85rem }
summary { cursor: pointer; margin: 0.5rem 0 }
"""


class Section(NamedTuple):
    sentences: tuple[str, ...]
    table: tuple[tuple[str, ...], ...] = ()  # the first row is the header
    bullets: tuple[str, ...] = ()
    # The rest is for pages alone.
    heading: str = ""
    code: str = ""
    folded: str = ""  # the title behind which the section is hidden


def as_text(sections: Sequence[Section]) -> str:
    blocks = []
    for section in sections:
        lines = [textwrap.fill(text, _WIDTH, break_on_hyphens=False) for text in section.sentences]
        widths = [max(map(len, column)) for column in zip(*section.table, strict=True)]
        lines += ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in section.table]
        lines += [
            textwrap.fill(item, _WIDTH, initial_indent="  - ", subsequent_indent="    ")
            for item in section.bullets
        ]
        blocks.append("\n".join(lines))
    return "\n\n".join(blocks)


def _element(tag: str, text: str) -> str:
    return f'<{tag} style="text-align: left">{escape(text)}</{tag}>'


def _markup(section: Section, is_first: bool) -> Iterator[str]:
    if section.heading:
        yield _element("h2", section.heading)
    if text := "<br>".join(map(escape, section.sentences)):
        yield f"<p><strong>{text}</strong></p>" if is_first else f"<p>{text}</p>"
    if section.table:
        yield "<table>"
        for index, row in enumerate(section.table):
            yield f"<tr>{''.join(_element('td' if index else 'th', cell) for cell in row)}</tr>"
        yield "</table>"
    if section.bullets:
        yield from ["<ul>", *(_element("li", item) for item in section.bullets), "</ul>"]
    if section.code:
        yield _element("pre", section.code)


def as_html(sections: Sequence[Section]) -> str:
    # The classes keep notebooks from typesetting a label such as "$5 to $10" as mathematics.
    parts = ['<div class="tex2jax_ignore mathjax_ignore">']
    for position, section in enumerate(sections):
        markup = list(_markup(section, is_first=position == 0))
        if section.folded:
            markup = ["<details>", _element("summary", section.folded), *markup, "</details>"]
        parts += markup
    return "\n".join([*parts, "</div>"])


def as_page(title: str, sections: Sequence[Section]) -> str:
    page = (
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{escape(title)}</title>\n<style>{_STYLE}</style>\n</head>\n<body>\n"
        f"{_element('h1', title)}\n{as_html(sections)}\n</body>\n</html>\n"
    )
    # In ASCII the page survives being saved in any encoding.
    return page.encode("ascii", "xmlcharrefreplace").decode("ascii")
