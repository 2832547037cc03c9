"""Any file or frame as a `Sheet` of cells. Libraries do the decoding and the cutting."""

import bz2
import csv
import gzip
import io
import json
import lzma
import re
from collections.abc import Callable, Iterable
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl
from scipy import sparse

from rankcf.data.ids import frame_column
from rankcf.data.readers import layout, locate
from rankcf.data.readers.columns import name_fit
from rankcf.data.readers.options import Options
from rankcf.errors import RankCFError, TooLargeError, unknown_name

UNPACK: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
SEPARATORS = ("\x1f", "\t", ";", ",", "|", " ")  # the first stands for "::"


class Sheet(NamedTuple):
    names: list[str] | None  # the header, if there is one
    width: int
    column: Callable[[int], pl.Series]  # by place; made only when asked for
    lines: pl.Series  # each row's number, named "line" or "row"
    is_text: bool = True  # so an id of digits may be a number
    notes: tuple[str, ...] = ()
    surplus: pl.Series | None = None  # of delimited text: the cells just past the last column

    def sample(self, at: int) -> pl.Series:
        """Some of a column's cells that hold anything, as text."""
        cells = self.column(at).gather_every(len(self.lines) // 500 + 1)
        is_plain = not (
            cells.dtype.is_nested() or cells.dtype in (pl.Object, pl.Binary, pl.Duration)
        )
        text = cells.cast(pl.String) if is_plain else pl.Series(dtype=pl.String)
        return text.str.strip_chars().replace("", None).drop_nulls()


def from_file(file: locate.File, options: Options, least: int = 2) -> Sheet:
    """`least` is the fewest columns that its table may have."""
    suffix = Path(file.name).suffix.lower()
    if suffix in (".parquet", ".pq"):
        try:
            source = file if isinstance(file, Path) else file.read_bytes()
            return from_frame(pl.read_parquet(source, glob=False))
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
            raise RankCFError(f"it is not a whole Parquet file ({error}).") from None
    if suffix in (".xlsx", ".xlsm", ".xls", ".ods"):
        return _from_workbook(_content(file), options, least)
    text, notes = as_utf8(_content(file))
    start = text[:4096].decode(errors="ignore").lstrip().lower()
    if start.startswith("%%matrixmarket"):
        return _from_matrix_market(text, options)
    if re.search(r"(?m)^\s*@relation\s", start) or ".arff" in file.name.lower():
        return _from_arff(text.decode())
    names = re.split(r"[,;|\t]", start.partition("\n")[0])
    is_table = options.shared and _has(names, "user") and _has(names, "item", 2)
    if options.lines and least > 1 and not is_table:
        return _from_lines(text.decode(), options.lines)
    is_json = re.match(r'([^,\n]*\n)?(\[\s*)?\{\s*["\']', start)
    sheet = _from_json(text) if is_json else _from_delimited(text, options, least)
    return sheet._replace(notes=notes + sheet.notes)


def from_frame(frame: Any, is_grid: bool = False) -> Sheet:
    """Of pandas or polars."""
    frame = frame.collect() if isinstance(frame, pl.LazyFrame) else frame
    if not hasattr(frame, "columns"):
        raise RankCFError(f"expected a pandas or polars frame, not {type(frame).__name__}.")
    if hasattr(frame, "reset_index"):  # pandas may hold the ids in its index
        levels = [name for name in frame.index.names if name and name not in frame.columns]
        only_counts = getattr(frame.index, "start", 1) == 0 and frame.index.step == 1
        if is_grid and not only_counts:
            frame = frame.reset_index(names="id")
        elif levels:
            frame = frame.reset_index(levels)
    labels, rows = list(frame.columns), pl.int_range(1, len(frame) + 1, eager=True).alias("row")
    names = [str(label) for label in labels]
    return Sheet(names, len(names), lambda at: frame_column(frame, labels[at]), rows, False)


def _content(file: locate.File) -> bytes:
    size = file.stat().st_size if isinstance(file, Path) else 0
    unpack = UNPACK.get(Path(file.name).suffix.lower(), lambda stream: stream)
    try:
        with file.open("rb") as stream:
            content = b"" if size > locate.MAX_BYTES else unpack(stream).read(locate.MAX_BYTES + 1)
    except (*locate.DAMAGE, OSError, RuntimeError, lzma.LZMAError) as error:
        raise RankCFError(f"it is damaged, cut short or locked ({error}).") from error
    if max(size, len(content)) > locate.MAX_BYTES:
        raise TooLargeError(f"a table may be {locate.MAX_BYTES / 1e9:g} GB at most. Use Parquet.")
    return content


def as_utf8(content: bytes) -> tuple[bytes, tuple[str, ...]]:
    """The text, with line ends that polars knows, and a note if it was not Unicode."""
    text, notes = content, []
    if not content.isascii():
        from bs4.dammit import UnicodeDammit  # slow to import

        decoded = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"])
        text = (decoded.unicode_markup or "").encode()
        if not (encoding := decoded.original_encoding or "utf").startswith("utf"):
            notes.append(f"It is not UTF-8, and was read as {encoding}.")
    if text[:4096].count(0) > 8:
        raise RankCFError("it is not text. Save it as CSV in UTF-8, or as .xlsx or .parquet.")
    if notes and re.search(rb"[\xc2\xc3][\x80-\xbf]", content):  # one name would be two users
        line = content.decode(errors="replace").partition("\ufffd")[0].count("\n") + 1
        raise RankCFError(f"line {line} is not UTF-8, though other text is. Save it all as UTF-8.")
    return re.sub(rb"\r(?!\n)", b"\n", text) if b"\r" in text else text, tuple(notes)


def _from_delimited(text: bytes, options: Options, least: int) -> Sheet:
    head = re.split(r"\r?\n", text[:500_000].decode(errors="ignore"))[:200]
    has_names = least == 1 and any(re.search(r"[^\d\s]", line) for line in head)
    # A lone id may hold blanks.
    marks = (*SEPARATORS[1:-1], SEPARATORS[0]) if has_names else SEPARATORS
    rows = {mark: layout.first_rows(_lenient_rows(head, mark)) for mark in marks}
    separator, start = layout.choose(rows, options, least)
    if separator == "\x1f":
        text = text.replace(b"::", separator.encode())
    elif separator == " ":
        text = text.replace(b"\t", b" ")
        if b"  " in text or b"\n " in text or text.startswith(b" "):
            text = re.sub(rb"(?m)^ +|( ) +", rb"\1", text)
    is_padded = any(f'{separator} "' in line for line in head)
    try:
        cells = _cut(_requoted(text, separator) if is_padded else text, separator, start)
    except pl.exceptions.ComputeError:
        cells = _cut(_requoted(text, separator), separator, start)
    lines = pl.int_range(start.line, start.line + len(cells), eager=True, dtype=pl.Int64)
    n_lines = text.count(b"\n") + (not text.endswith(b"\n")) if b'"' in text else 0
    if lines[-1] < n_lines:  # some cells span lines
        inner = cells.select(pl.sum_horizontal(pl.all().str.count_matches("\n"))).to_series()
        lines += inner.cum_sum() - inner
        row = rf"\n([^\n{separator}]*[{separator}]){{{start.width - 1}}}"
        number = rf"[{separator}]\d[\d.]*([{separator}\n]|$)"
        swallows = pl.all().str.contains(row) & pl.all().str.contains(number)
        for line in lines.filter(cells.select(pl.any_horizontal(swallows)).to_series())[:1]:
            raise RankCFError(f"line {line}: a quotation mark would swallow the rows below it.")
    sheet = Sheet(start.names, start.width, cells.to_series, lines.alias("line"))
    return sheet._replace(notes=start.notes, surplus=cells[:, -1])


def _lenient_rows(lines: list[str], separator: str) -> list[list[str]]:
    spelt = {"\x1f": r"::", " ": r"[ \t]+"}.get(separator)
    lines = [re.sub(spelt, separator, line.strip(" ")) for line in lines] if spelt else lines
    options: Any = {"delimiter": separator, "skipinitialspace": True}
    return [next(csv.reader([line[:100_000]], **options), []) for line in lines]


def _cut(text: bytes, separator: str, start: layout.Start) -> pl.DataFrame:
    """The table's columns and one more, in which anything is a sign of a broken row."""
    schema = {str(place): pl.String for place in range(start.width + 1)}
    cells = pl.read_csv(
        text, has_header=False, separator=separator, schema=schema,
        quote_char=None if separator == "\x1f" else '"', skip_lines=start.line - 1,
        truncate_ragged_lines=True, missing_columns="insert", extra_columns="ignore",
    )  # fmt: skip
    if cells.is_empty():
        raise RankCFError("it has a header but no rows.")
    return cells


def _requoted(text: bytes, separator: str) -> bytes:
    """Typed quotes, such as 5" disc or a blank beside one, as the standard that polars needs."""
    csv.field_size_limit(max(csv.field_size_limit(), 2**30))  # a long review is no mistake
    lines = io.StringIO(re.sub(r'(?m)" +\r?$', '"', text.decode()))
    escape = "\\" if b'\\"' in text else None
    dialect: Any = {"delimiter": separator, "skipinitialspace": True, "escapechar": escape}
    reader, out, done = csv.reader(lines, strict=True, **dialect), io.StringIO(), 0
    writer = csv.writer(out, delimiter=separator, lineterminator="\n")
    try:
        for row in reader:
            writer.writerow(row)
            done = reader.line_num
    except csv.Error as error:
        raise RankCFError(f"line {done + 1}: a quotation mark is out of place ({error}).") from None
    return out.getvalue().encode()


def _from_workbook(content: bytes, options: Options, least: int) -> Sheet:
    import fastexcel

    try:
        workbook = fastexcel.read_excel(content)
        names = workbook.sheet_names
        if options.sheet not in (None, *names):
            raise unknown_name("sheet", str(options.sheet), names)
        read = {
            name: workbook.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            for name in ([options.sheet] if options.sheet else names)
        }
    except fastexcel.FastExcelError as error:
        cause = str(error).splitlines()[0]
        raise RankCFError(f"it is not a workbook that can be read ({cause}).") from None
    tables = {name: pl.DataFrame(sheet) for name, sheet in read.items() if sheet.width}
    heads = {name: one.head(200).fill_null("").rows() for name, one in tables.items()}
    rows = {name: layout.first_rows(head) for name, head in heads.items()}
    rivals = "sheets {} each hold a table. Choose one with --sheet."
    name, start = layout.choose(rows, options, least, rivals)
    cells = tables[name][start.line - 1 :]
    lines = pl.int_range(start.line, start.line + len(cells), eager=True).alias("line")
    notes = start.notes + (f"Read sheet {name!r}.",) * (len(tables) > 1)
    return Sheet(start.names, start.width, cells.to_series, lines, notes=notes)


def _has(names: Iterable[str], role: str, least_fit: int = 1) -> bool:
    return any(name_fit(name, role) >= least_fit for name in names)


def _from_lines(text: str, form: str) -> Sheet:
    """On each line a basket of items, or a user and then their items. Baskets are numbered."""
    text = re.sub(r"(?m)^([^\s,;|]+): ", r"\1\t", text) if form == "users" else text
    head = text[:100_000]
    mark = max((mark for mark in ",;|\t" if mark in head), key=head.count, default=" ")
    lines = text.replace("\t", mark).splitlines()
    rows = layout.first_rows(csv.reader(lines, delimiter=mark, skipinitialspace=True))
    names = rows[0][1] if rows else [""]
    # A header such as Item 1, Item 2 is told from items so named by standing alone.
    numbered = [line for line, row in rows[:50] if re.match(r"(?i)(item|product)\W*\d", row[-1])]
    is_numbered = len(rows) > 1 and numbered == [rows[0][0]]
    has_key = form == "users" or (is_numbered and not re.search(r"\d", names[0]))
    rows = rows[is_numbered or (has_key and name_fit(names[0], "user") > 1) :]
    frame = pl.DataFrame(rows, {"line": pl.Int64, "item": pl.List(pl.String)}, orient="row")
    first, items = pl.col("item").list.first(), pl.col("item").list.slice(int(has_key))
    if has_key and (frame["item"].list.len() <= 2).all():  # one cell holds all the items
        items = items.list.join("").str.extract_all(r"[^\s,;|\[\]']+")
    frame = frame.with_columns(user=first if form == "users" else "line", item=items)
    long = frame.explode("item").filter(pl.col("item") != "")
    return Sheet(["user", "item"], 2, long.select("user", "item").to_series, long["line"])


def _from_json(text: bytes) -> Sheet:
    """One object a line, or an array of them. A sample says which keys there are.

    If the user or the item is nested, an object's fields become columns such as customer_id, and
    each object in a list of items becomes a row.
    """
    is_array = text[:4096].lstrip().startswith(b"[")
    try:
        lines = islice(filter(bytes.strip, io.BytesIO(text)), 0, None, len(text) // 500_000 + 1)
        sample = json.loads(text) if is_array else list(map(json.loads, lines))
        if not (schema := _plain_fields(sample)):
            raise ValueError('pandas writes that with orient="records"')
        objects: dict[str, Any] = {}
        lists, is_flat = objects.copy(), _has(schema, "user") and _has(schema, "item")
        for key in () if is_flat else dict.fromkeys(key for row in sample for key in row):
            cells = [row.get(key) for row in sample]
            listed = _plain_fields([one for cell in cells if type(cell) is list for one in cell])
            objects |= {key: pl.Struct(own)} if (own := _plain_fields(cells)) else {}
            lists = lists or ({key: pl.List(pl.Struct(listed))} if _has(listed, "item") else {})
        read: Any = pl.read_json if is_array else pl.read_ndjson
        frame = read(text, schema=schema | objects | lists)
    except (ValueError, AttributeError, pl.exceptions.PolarsError) as error:
        raise RankCFError(f"it is not valid JSON, with one object a rating ({error}).") from None
    for key in lists:
        frame = frame.explode(key).with_columns(pl.col(key).struct.unnest()).drop(key)
    frame = frame.unnest(*objects, separator="_") if objects else frame
    return from_frame(frame)._replace(is_text=True)


def _plain_fields(objects: list[Any]) -> dict[str, Any]:
    cells = (cell for one in objects if isinstance(one, dict) for cell in one.items())
    return {key: pl.String for key, value in cells if not isinstance(value, dict | list | None)}


def _from_arff(text: str) -> Sheet:
    """SciPy reads no attribute of free text, so those must hold plain numbers."""
    from scipy.io import arff

    text, has_text = re.subn(r"(?im)^(\s*@attribute\s.*\s)string\s*$", r"\1numeric", text)
    try:
        if has_text and (padded := re.search(r"(?m)(^|[,\t])[ '\"]*(0\d+)", text)):
            raise ValueError(f"{padded[2]} would lose its zeros")
        rows, about = arff.loadarff(io.StringIO(text))
    except (ValueError, OSError, IndexError, StopIteration, csv.Error) as error:
        raise RankCFError(f"SciPy cannot read this ARFF ({error}). Save it as CSV.") from None
    frame = pl.DataFrame({name: rows[name].copy() for name in about.names()})
    texts = pl.col(pl.Binary).cast(pl.String).replace("?", None)
    return from_frame(frame.with_columns(texts))._replace(is_text=True)


def _from_matrix_market(text: bytes, options: Options) -> Sheet:
    from scipy.io import mmread

    try:
        return from_frame(matrix_rows(mmread(io.BytesIO(text)), options, first=1))
    except (ValueError, OverflowError) as error:
        raise RankCFError(f"it is not a whole Matrix Market file ({error}).") from None


def matrix_rows(matrix: Any, options: Options, first: int) -> pl.DataFrame:
    """A row for each stored entry, zeros and repeated pairs too. Ids count from `first`."""
    entries = sparse.coo_array(matrix)
    ids = {"user": entries.row + first, "item": entries.col + first}
    return pl.DataFrame(ids | {options.cell_name: entries.data})
