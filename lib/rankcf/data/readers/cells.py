"""Text and spreadsheets as frames with a `line` number and a list of `cells`."""

import csv
import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from itertools import islice

import polars as pl
from bs4.dammit import UnicodeDammit

from rankcf.data.readers.layout import NUMBER
from rankcf.data.readers.locate import File
from rankcf.errors import RankCFError, TooLargeError

SEPARATORS = ("::", "\t", ";", ",", "|", " ")  # " " is any run of blanks
MAX_BYTES = 4 * 10**9
CHUNK_CHARACTERS = 2**25


def file_bytes(file: File) -> bytes:
    """The file's content, unpacked if its name ends in .gz."""
    size = file.stat().st_size if hasattr(file, "stat") else file.root.getinfo(file.at).file_size
    try:
        with file.open("rb") as stream:
            packed = file.name.lower().endswith(".gz")
            source = gzip.GzipFile(fileobj=stream) if packed else stream
            content = bytearray()
            while max(size, len(content)) <= MAX_BYTES and (block := source.read(2**24)):
                content += block
    except (EOFError, gzip.BadGzipFile, zlib.error, zipfile.BadZipFile) as error:
        raise RankCFError(f"the archive is damaged or cut short ({error}).") from error
    if max(size, len(content)) > MAX_BYTES:
        raise TooLargeError(
            f"a table may be {MAX_BYTES / 1e9:g} GB at most. Convert it to Parquet."
        )
    return bytes(content)


def decode(content: bytes) -> tuple[str, str | None]:
    """The text, with plain line ends, and its encoding: by its mark, UTF-8 or Windows-1252."""
    decoded = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"])
    text = (decoded.unicode_markup or "").replace("\r\n", "\n").replace("\r", "\n")
    return text, decoded.original_encoding


def decode_table(content: bytes) -> tuple[str, tuple[str, ...]]:
    """The text and a note on its encoding. A mix of two would make two users of one name."""
    text, encoding = decode(content)
    if "\0" in text[:4096]:
        raise RankCFError("it is not text. Save it as CSV in UTF-8, or as .xlsx or .parquet.")
    if not text or (encoding or "").startswith(("utf", "ascii")):
        return text, ()
    if re.search(rb"[\xc2\xc3][\x80-\xbf]", content):
        line = content.decode(errors="replace").partition("\ufffd")[0].count("\n") + 1
        raise RankCFError(f"line {line} is not UTF-8, though other text is. Save it all as UTF-8.")
    return text, (f"It is not UTF-8, and was read as {encoding}.",)


def head_rows(text: str, separator: str) -> list[tuple[int, list[str]]]:
    """The first rows that hold anything, cut leniently, for finding the layout."""
    rows = []
    for number, line in enumerate(text[:50_000].split("\n")[:200], 1):
        if separator == "::":
            cells = line.split("::")
        else:
            line = re.sub(r"[ \t]+", " ", line.strip()) if separator == " " else line
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
        if any(cells := [cell.strip() for cell in cells]):
            rows.append((number, cells))
    return rows


def text_rows(text: str, separator: str, first_line: int) -> Iterator[pl.DataFrame]:
    """The rows from `first_line` on, in chunks."""
    at = 0
    for _ in range(first_line - 1):
        at = text.find("\n", at) + 1 or len(text)
    if separator != "::" and text.find('"', at) >= 0:
        yield from _quoted_rows(text[at:], separator, first_line)
        return
    while at < len(text):
        stop = text.find("\n", at + CHUNK_CHARACTERS) + 1 or len(text)
        lines = pl.Series("cells", [text[at:stop].removesuffix("\n")]).str.split("\n").explode()
        if separator == " ":
            lines = lines.str.strip_chars().str.replace_all(r"[ \t]+", " ")
        yield lines.str.split(separator).to_frame().with_row_index("line", first_line)
        at, first_line = stop, first_line + len(lines)


def _quoted_rows(text: str, separator: str, first_line: int) -> Iterator[pl.DataFrame]:
    """Quotes may hide separators and line ends, so these files take the slower csv module."""

    def rows() -> Iterator[tuple[int, list[str]]]:
        # Blanks after a line's last quote are harmless, but the strict reader rejects them.
        lines = (re.sub(r'" +$', '"', line) for line in io.StringIO(text))
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
        line = first_line
        try:
            for cells in reader:
                if first_line + reader.line_num > line + 1 and _hides_rows(cells, separator):
                    raise csv.Error("the cell that it opens would swallow the rows below")
                yield line, cells
                line = first_line + reader.line_num
        except csv.Error as error:
            raise RankCFError(f"line {line}: a quotation mark is out of place ({error}).") from None

    csv.field_size_limit(max(csv.field_size_limit(), 2**30))  # a long review is no mistake
    remaining = rows()
    while chunk := list(islice(remaining, 200_000)):
        width = max(1, *(len(cells) for _, cells in chunk))
        padded = [(line, *cells, *[""] * (width - len(cells))) for line, cells in chunk]
        schema = {"line": pl.UInt32} | {str(place): pl.String for place in range(width)}
        frame = pl.DataFrame(padded, schema, orient="row")
        yield frame.select("line", cells=pl.concat_list(pl.exclude("line")))


def _hides_rows(cells: list[str], separator: str) -> bool:
    inner = [line.split(separator) for cell in cells for line in cell.split("\n")[1:]]
    return any(len(row) == len(cells) and any(map(NUMBER.fullmatch, row)) for row in inner)


def sheet_rows(content: bytes) -> dict[str, pl.DataFrame]:
    """The rows of each sheet that holds anything."""
    import fastexcel

    sheets = {}
    try:
        workbook = fastexcel.read_excel(content)
        for name in workbook.sheet_names:
            sheet = workbook.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            if sheet.width:
                cells = pl.DataFrame(sheet).select(cells=pl.concat_list(pl.all().fill_null("")))
                sheets[name] = cells.with_row_index("line", 1)
    except fastexcel.FastExcelError as error:
        cause = str(error).splitlines()[0]
        raise RankCFError(f"it is not a workbook that can be read ({cause}).") from None
    return sheets
