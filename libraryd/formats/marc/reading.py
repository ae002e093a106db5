"""A MARC file to books: one row for each record, with all its copies."""

import re
from collections.abc import Iterator
from typing import BinaryIO

from pymarc import Record

from libraryd.domain.errors import Invalid
from libraryd.domain.transfer import ImportReport
from libraryd.formats import layouts, values
from libraryd.formats.books import BookReader
from libraryd.formats.cells import BadCell, Cells
from libraryd.formats.dates import DateReader
from libraryd.formats.decoding import known_encoding
from libraryd.formats.headers import check_fields
from libraryd.formats.kinds import kind_of
from libraryd.formats.marc import binary, xml
from libraryd.formats.marc.holdings import Holdings, chosen_texts
from libraryd.formats.marc.text import as_cells
from libraryd.formats.marc.titles import first_read_as, title_fields
from libraryd.formats.rows import BookRow, CopyRow, ReadOptions, RejectedRow
from libraryd.formats.sample import Sample

_PLACE = re.compile(r"(\d{3})\s*[$|_]?([a-z0-9])")
_HOLDINGS_TAG = re.compile(r"852|87[678]|9\d\d")
_OF_TITLE = (
    "title",
    "subtitle",
    "volume",
    "author",
    "isbn",
    "year",
    "format",
    "subjects",
    "series",
    "other_titles",
)
_OF_COPY = (
    "barcode",
    "status",
    "type",
    "call_number",
    "location",
    "price",
    "note",
    "for_loan",
    "not_for_loan",
    "lost",
    "withdrawn",
)
_FIRST_RELEASES_BARCODES = ("852 $p", "952 $p")


def read_marc(
    file: BinaryIO, options: ReadOptions, report: ImportReport
) -> Iterator[BookRow | RejectedRow]:
    reader = _RecordReader(options, report)
    is_xml = kind_of(file) == "marcxml"
    for found in (
        xml.records(file) if is_xml else binary.records(file, known_encoding(options.encoding))
    ):
        if isinstance(found, RejectedRow):
            yield found
            continue
        number, record, report.encoding = found
        try:
            yield reader.row(number, record)
        except BadCell as error:
            yield RejectedRow(number, str(error))
    reader.name_unused()


class _RecordReader:
    def __init__(self, options: ReadOptions, report: ImportReport) -> None:
        check_fields(layouts.BOOKS, options.columns)
        chosen = {field: _place(field, header) for field, header in options.columns.items()}
        self._for_title = {field: chosen[field] for field in chosen if field in _OF_TITLE}
        for_copy = {field: chosen[field] for field in chosen if field not in _OF_TITLE}
        self._holdings = Holdings(for_copy, options.currency.decimals)
        self._holdings.used.update(filter(None, chosen.values()))
        dates = DateReader(options.today, options.date_order or "day-first")
        self._books = BookReader(options, dates)
        self._report, self._sample = report, Sample(report.sample)
        self._seen: set[tuple[str, str]] = set()
        report.fields = [*_OF_TITLE, *_OF_COPY]

    def row(self, number: int, record: Record) -> BookRow:
        if record.leader[5] == "d":
            raise BadCell("the record is marked as deleted")
        self._seen.update(
            (field.tag, code)
            for field in record.fields
            if _HOLDINGS_TAG.fullmatch(field.tag)
            for code, _ in field.subfields
            if len(code) == 1 and code.isascii()
        )
        warnings: list[str] = []
        found = title_fields(record, warnings.append)
        for field, place in self._for_title.items():
            found[field] = chosen_texts(record, place) if place else []
        title = as_cells(number, found)
        holdings = [as_cells(number, each) for each in self._holdings.copies(record)]
        for cells in (title, *holdings):
            cells.warnings = warnings
            for field, (column, *_) in cells.columns.items():
                self._report.columns.setdefault(field, column.label)
        self._sample.offer(title, holdings[0])
        book = self._books.book(title, tuple(map(self._copy, holdings)))
        if not any(cells.label("barcode") in _FIRST_RELEASES_BARCODES for cells in holdings):
            book.first_read_as = first_read_as(record)
        return book

    def name_unused(self) -> None:
        def names(places: set[tuple[str, str]]) -> list[str]:
            return [f"{tag} ${code}" for tag, code in sorted(places)]

        self._report.headers = names(self._seen)
        self._report.unused_columns = names(self._seen - self._holdings.used)

    def _copy(self, cells: Cells) -> CopyRow:
        status, details = self._books.copy(cells)
        barcode = cells.optional("barcode", values.code)
        return CopyRow(barcode, None if status == "no_copies" else status, details)


def _place(field: str, header: str) -> tuple[str, str] | None:
    if not header.strip():
        return None
    if place := _PLACE.fullmatch(header.strip()):
        return place[1], place[2]
    message = f"In MARC a column is a tag and a subfield, as in --column {field}=999i."
    raise Invalid("file", message, code="column_missing")
