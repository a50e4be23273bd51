"""One self-contained HTML page of text, tables and figures."""

from base64 import b64encode
from collections.abc import Iterable, Sequence
from html import escape
from io import BytesIO
from numbers import Integral, Real
from pathlib import Path

from matplotlib.figure import Figure

from fspc_ros.io.files import writing

_STYLE = """
body { max-width: 60rem; margin: 2rem auto; padding: 0 1rem; font: 16px/1.5 system-ui, sans-serif;
       color: #1c2430; background: white; overflow-wrap: anywhere }
h2 { margin-top: 2.5rem; border-bottom: 1px solid #d5dae1 }
table { border-collapse: collapse; margin: 1rem 0; font-variant-numeric: tabular-nums }
th, td { padding: .25rem .8rem; border-bottom: 1px solid #e6e9ee; text-align: left;
         overflow-wrap: normal }
.number { text-align: right }
.scroll { overflow-x: auto }
figure { margin: 1.5rem 0 }
img { max-width: 100% }
figcaption { color: #566070; font-size: .9rem }
"""
_START = '<!doctype html><html lang="en"><meta charset="utf-8">'


def is_report(path: Path) -> bool:
    """Whether `Report.save` wrote this file."""
    with path.open("rb") as file:
        head = file.read(10_000)
    return head.startswith(_START.encode()) and _STYLE.encode() in head


class Report:
    """Parts appear in the order in which they are added. No text is ever read as markup."""

    def __init__(self, title: str) -> None:
        self._title = escape(title)
        self._parts: list[str] = []

    def heading(self, text: str) -> None:
        self._parts.append(f"<h2>{escape(text)}</h2>")

    def text(self, text: str) -> None:
        self._parts.append(f"<p>{escape(text)}</p>")

    def table(self, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        """Numbers are set to the right, and fractional ones get one decimal."""
        rows = list(rows)
        numeric = [any(isinstance(row[i], Real) for row in rows) for i in range(len(columns))]
        lines = [_row("th", columns, numeric), *(_row("td", row, numeric) for row in rows)]
        self._parts.append(f'<div class="scroll"><table>{"".join(lines)}</table></div>')

    def figure(self, figure: Figure, caption: str = "") -> None:
        picture = BytesIO()
        figure.savefig(picture, format="png", dpi=144)
        self._parts.append(
            f'<figure><img alt="{escape(caption)}" width="{figure.get_figwidth() * 96:.0f}" '
            f'src="data:image/png;base64,{b64encode(picture.getvalue()).decode()}">'
            f"<figcaption>{escape(caption)}</figcaption></figure>"
        )

    def save(self, path: Path) -> None:
        lines = [
            _START,
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f"<title>{self._title}</title><style>{_STYLE}</style><h1>{self._title}</h1>",
            *self._parts,
            "</html>",
        ]
        with writing(path) as draft:
            draft.write_text("\n".join(lines), encoding="utf-8", errors="replace")


def _row(tag: str, cells: Sequence[object], numeric: Sequence[bool]) -> str:
    html = ""
    for cell, right in zip(cells, numeric, strict=True):
        fractional = isinstance(cell, Real) and not isinstance(cell, Integral)
        text = f"{cell:.1f}" if fractional else escape(str(cell))
        html += f"<{tag}{' class=number' if right else ''}>{text}</{tag}>"
    return f"<tr>{html}</tr>"
