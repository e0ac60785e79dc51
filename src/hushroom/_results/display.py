"""An answer as plain text for `print`, and as HTML for a notebook."""

from html import escape

from rich.cells import cell_len

from hushroom._results.report import PRACTICE, Report, ShownColumn
from hushroom._results.spelling import printable

MAX_ROWS = 50
_MAX_CELL = 300
_WARNING = "padding:.4em .7em;border-left:4px solid #c62828;background:#c6282822;font-weight:bold"


def as_text(report: Report) -> str:
    columns = [_padded(each) for each in report.shown(MAX_ROWS)]
    lines = ["  ".join(row).rstrip() for row in zip(*columns, strict=True)]
    lines += _row_count(report)
    lines += [f"note: {printable(note)}" for note in report.notes]
    return "\n".join([*lines, report.closing])


def _padded(column: ShownColumn) -> list[str]:
    name, *cells = map(_cut, (column.name, *column.cells))
    width = max(map(cell_len, (name, *cells)))
    gaps = ((text, " " * (width - cell_len(text))) for text in (name, "─" * width, *cells))
    return [gap + text if column.right else text + gap for text, gap in gaps]


def as_html(report: Report) -> str:
    """It sets no text colour or page colour, and so follows a dark theme."""
    columns = report.shown(MAX_ROWS)
    head = "".join(_cell("th", each, each.name) for each in columns)
    body = "".join(
        f"<tr>{''.join(_cell('td', each, each.cells[n]) for each in columns)}</tr>"
        for n in range(len(columns[0].cells))
    )
    parts = [] if report.record else [f'<p style="{_WARNING}">{PRACTICE}</p>']
    parts.append(
        '<div style="overflow-x:auto"><table style="border-collapse:collapse">'
        f"<thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>"
    )
    parts += [f"<p><em>{each}</em></p>" for each in _row_count(report)]
    if notes := "".join(f"<li>{escape(printable(note))}</li>" for note in report.notes):
        parts.append(f'<ul style="font-size:.9em;opacity:.8">{notes}</ul>')
    if report.record:
        parts.append(f"<p>{escape(report.record.line)}</p>")
    # The classes stop Jupyter from typesetting whatever stands between two dollar signs.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _cell(tag: str, column: ShownColumn, text: str) -> str:
    style = "padding:.25em .7em;text-align:"
    style += "right;white-space:nowrap" if column.right else "left;overflow-wrap:anywhere"
    style += ";opacity:.7" * column.is_interval + ";border-bottom:1px solid" * (tag == "th")
    return f'<{tag} style="{style}">{escape(_cut(text))}</{tag}>'


def _cut(text: str) -> str:
    return text if len(text) <= _MAX_CELL else f"{text[:_MAX_CELL]}…"


def _row_count(report: Report) -> list[str]:
    if len(report.rows) > MAX_ROWS:
        return [f"The first {MAX_ROWS} of {len(report.rows):,} rows. .rows has them all."]
    return [] if report.rows else ["No rows."]
