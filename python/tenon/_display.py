"""A result's first rows, for the prompt and for a notebook."""

import csv
import os
import secrets
import shutil
from html import escape
from tempfile import TemporaryDirectory
from typing import NamedTuple

from tenon._commands import sql
from tenon._result import Result

MOST_ROWS = 20
MOST_CHARACTERS = 200


class Preview(NamedTuple):
    text: str
    html: str


def note(message: str) -> Preview:
    text = f"<tenon.Result: {message}>"
    return Preview(text, f"<pre>{escape(text)}</pre>")


def html_row(tag: str, fields: list[str], null: str) -> str:
    cells = (
        "<i>NULL</i>"
        if field == null
        else escape(field[:MOST_CHARACTERS]) + "…" * (len(field) > MOST_CHARACTERS)
        for field in fields
    )
    return "<tr>" + "".join(f"<{tag}>{cell}</{tag}>" for cell in cells) + "</tr>"


def preview(result: Result) -> Preview:
    """Runs the job once, and has the library print those rows in both forms."""
    null = secrets.token_hex()
    with TemporaryDirectory() as folder:
        kept, table, fields = (os.path.join(folder, name) for name in ("rows.parquet", "t", "f"))
        head = result.head(MOST_ROWS + 1)
        head.write(kept)
        shown = sql("FROM r LIMIT ${n}", r=kept, params={"n": MOST_ROWS})
        shown._options["quiet"] = True  # a value that is cut to fit needs no warning
        shown.write(table, format="table", width=shutil.get_terminal_size((120, 0)).columns)
        shown.write(fields, format="csv", nullstr=null)
        with open(table, encoding="utf-8", errors="replace") as file:
            text = file.read()
        with open(fields, encoding="utf-8", errors="replace", newline="") as file:
            limit = csv.field_size_limit(1 << 30)
            header, *rows = csv.reader(file)
            csv.field_size_limit(limit)
    count = head.stats["rows_out"]
    footer = (
        f"the first {MOST_ROWS} rows" if count > MOST_ROWS else f"{count} row{'s' * (count != 1)}"
    )
    body = "\n".join(html_row("td", row, null) for row in rows)
    return Preview(
        f"{text}({footer})",
        f"<table>\n<thead>{html_row('th', header, null)}</thead>\n<tbody>\n{body}\n</tbody>\n"
        f"</table>\n<small>{footer}</small>",
    )
