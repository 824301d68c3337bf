"""A result as HTML, for a notebook."""

from __future__ import annotations

import html
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from logicover.results.words import counted, printable, shown

if TYPE_CHECKING:
    import pyarrow as pa

_ROWS_SHOWN = 10
_CHARACTERS_SHOWN = 120


def as_html(summary: str, members: pa.Table | None) -> str:
    headline, _, rest = summary.partition("\n")
    parts = [f"<p><strong>{_text(headline)}</strong></p>", f"<pre>{_text(rest)}</pre>"]
    if members is not None and members.num_rows:
        lines = zip(*(column.to_pylist() for column in members.slice(0, _ROWS_SHOWN).columns), strict=True)
        body = "".join(_row("td", line) for line in lines)
        parts.append(f"<table><thead>{_row('th', members.column_names)}</thead><tbody>{body}</tbody></table>")
        if members.num_rows > _ROWS_SHOWN:
            parts.append(f"<p>{counted(members.num_rows - _ROWS_SHOWN, 'more member')} in <code>.table()</code></p>")
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _row(tag: str, cells: Iterable[Any]) -> str:
    return "<tr>" + "".join(f"<{tag}>{_text(_cell(cell))}</{tag}>" for cell in cells) + "</tr>"


def _cell(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join([*map(_cell, value[:4]), *['…'] * (len(value) > 4)])}]"
    text = (
        ""
        if value is None
        else value
        if isinstance(value, str)
        else f"{value:.8g}"
        if isinstance(value, float)
        else shown(value)
    )
    return text if len(text) <= _CHARACTERS_SHOWN else text[: _CHARACTERS_SHOWN - 1] + "…"


def _text(text: str) -> str:
    """Not every notebook heeds MathJax's classes, but none typesets a formula that spans elements."""
    return html.escape(printable(text)).replace("$", "<span>$</span>").replace("\\", "<span>\\</span>")
