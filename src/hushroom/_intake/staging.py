"""Gets a file ready for DuckDB to read as text: as it is if it is plain, and else rewritten."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from hushroom._engines.duckdb import quoting
from hushroom._intake import sheets
from hushroom._intake.headers import WHITESPACE
from hushroom._intake.jsonlines import objects_in
from hushroom._intake.layouts import Layout
from hushroom._intake.progress import Report
from hushroom._intake.records import Records, strict_record, words_of
from hushroom._intake.text import MAX_LINE, lines_of, open_blocks, plain_lines

MISFIT = "do not fit its columns, and are skipped"
SPANNING = "span several lines, as a stray quote could also cause"
NEW_KEYS = 'have keys that are not read, unless the table\'s "names" lists them'


@dataclass(frozen=True)
class Staged:
    """`path` has one record for each line of the layout's data, after `skip` lines of its own.

    `lines` is how many records a file that is read as it is must have. `remarks` has the
    lines that the steward should hear of.
    """

    layout: Layout
    path: Path
    delimiter: str = ","
    skip: int = 0
    lines: int | None = None
    parallel: bool = True
    remarks: dict[str, list[int]] = field(default_factory=dict)

    @property
    def form(self) -> object:
        """Files of one form can be read together."""
        return self.layout.names, self.delimiter, self.skip, self.parallel, self.lines is None


def as_it_is(layout: Layout, report: Report) -> Staged | None:
    delimited = layout.format == "text" and layout.delimiter != WHITESPACE
    lines = plain_lines(layout.path, report) if delimited and layout.delimiter.isascii() else None
    if lines is None:
        return None
    return Staged(layout, layout.path, layout.delimiter, layout.skip, max(0, lines - layout.skip))


def rewritten(layout: Layout, target: Path, report: Report) -> Staged:
    """No row can make this fail: the steward gets remarks."""
    remarks: dict[str, list[int]] = {MISFIT: [], NEW_KEYS: []}
    width = len(layout.names)
    with target.open("w", encoding="utf-8", errors="replace", newline="") as out:
        if layout.format == "xlsx":
            with sheets.open_sheet(layout.path, layout.sheet) as cells:
                padded = (row + [""] * (width - len(row)) for row in cells)
                out.writelines(_records(padded, layout, remarks[MISFIT]))
            return Staged(layout, target, parallel=False, remarks=remarks)
        with open_blocks(layout.path, report) as blocks:
            if layout.format == "text" and layout.delimiter != WHITESPACE:
                records = Records(blocks, layout.delimiter, width, layout.skip)
                out.writelines(records)
                remarks = {MISFIT: records.skipped, SPANNING: records.spanning}
                parallel = not records.spanning
                return Staged(layout, target, layout.delimiter, parallel=parallel, remarks=remarks)
            rows: Iterable[list[str] | None] = (words_of(e) for b in blocks for e in lines_of(b))
            if layout.format == "json":
                rows = _by_key(objects_in(blocks), layout.names, remarks[NEW_KEYS])
            out.writelines(_records(rows, layout, remarks[MISFIT]))
    return Staged(layout, target, parallel=False, remarks=remarks)


def _by_key(
    objects: Iterable[dict[str, str] | None], names: Sequence[str], unread: list[int]
) -> Iterator[list[str] | None]:
    keys = [each.lower() for each in names]
    for number, found in enumerate(objects, start=1):
        cells = {name.lower(): cell for name, cell in (found or {}).items()}
        row = [cells.pop(key, "") for key in keys]
        if any(cells.values()):
            unread.append(number)
        yield None if found is None else row


def _records(rows: Iterable[list[str] | None], layout: Layout, skipped: list[int]) -> Iterator[str]:
    width = len(layout.names)
    for number, row in enumerate(islice(rows, layout.skip, None), start=layout.skip + 1):
        fits = row and len(row) >= width and not any(each.strip() for each in row[width:])
        record = strict_record(row[:width]) if row and fits else ""
        if row != [] and not 0 < len(record) < MAX_LINE:
            skipped.append(number)
        yield record if 0 < len(record) < MAX_LINE else strict_record([""] * width)


def rows_of(files: Sequence[Staged], names: Sequence[str], numbered: bool = False) -> str:
    """A query for files of one form, with the cells of `names` as r0, r1 and so on."""
    first = files[0]
    own = {name.lower(): f"f{n}" for n, name in enumerate(first.layout.names)}
    items = [f"{own.get(name.lower(), 'NULL::VARCHAR')} AS r{n}" for n, name in enumerate(names)]
    columns = ", ".join(f"{each}: 'VARCHAR'" for each in own.values())
    # A plain file's longer lines must fail here, to be skipped as any other file's are.
    longest = 10 * MAX_LINE if first.lines is None else MAX_LINE - 2
    # Left to itself, DuckDB can take the file's line end from inside the first quoted cell.
    line_end = " new_line = '\\n'," if first.lines is None else ""
    reader = (
        f"read_csv({quoting.paths([each.path for each in files])}, auto_detect = false,"
        f" header = false, skip = {first.skip:d}, columns = {{{columns}}},"
        f" delim = {quoting.text(first.delimiter)}, quote = '\"', escape = '\"',"
        f"{line_end} strict_mode = true, max_line_size = {longest}, "
        f"buffer_size = {32_000_000},"
        f" compression = 'none', parallel = {first.parallel}, hive_partitioning = false)"
    )
    if numbered:
        items.append(f"ordinality + {first.layout.skip:d} AS line")
    return f"SELECT {', '.join(items)} FROM {reader}{' WITH ORDINALITY' * numbered}"
