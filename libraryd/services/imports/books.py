"""A row is a copy. It is matched by its barcode, or else by all its fields together.

Without barcodes, the nth identical row is matched if the library has n copies of that book. So
identical rows are further copies, and yet the same file adds nothing the second time.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import BinaryIO

from libraryd.domain.books import Book
from libraryd.domain.transfer import Outcome
from libraryd.formats.reading import read_books
from libraryd.formats.rows import BookRow, ReadOptions, RejectedRow
from libraryd.services.copies import add_copy
from libraryd.services.imports.importer import Importer
from libraryd.storage.failures import Conflict
from libraryd.storage.lookup import Lookup
from libraryd.storage.repositories.books import BookRepository
from libraryd.storage.unit_of_work import UnitOfWork


@dataclass(frozen=True, slots=True, kw_only=True)
class _Listed(BookRow):
    lookup: Lookup
    first_named: list[str]  # the barcodes that no earlier row named


@dataclass(slots=True)
class _Stock:
    """One book, as the library has it and as the file adds to it."""

    row: _Listed
    listed: int  # copies that the file has named so far
    copies: int
    exists: bool
    book_id: int | None = None
    is_touched: bool = False
    additions: list[tuple[str | None, _Listed]] = field(default_factory=list)

    def match(self, row: _Listed, taken: dict[str, int]) -> Outcome:
        key = row.lookup.fingerprint
        new: list[str | None] = [barcode for barcode in row.first_named if barcode not in taken]
        own = sum(taken.get(barcode, key) == key for barcode in row.first_named)
        self.listed += own
        if not row.barcodes and row.status != "no_copies":
            self.listed += 1
            # More than one is missing if an earlier row stood for a copy that a later one named.
            new = [None] * (self.listed - self.copies)
        if not new and (row.barcodes or self.exists):
            return "matched" if own == len(row.first_named) else "matched_other"
        self.additions += [(barcode, row) for barcode in new]
        self.copies += len(new)
        self.exists = self.is_touched = True
        return "created"


class BookImporter(Importer[_Listed]):
    @cached_property
    def _unwritten(self) -> dict[int, int]:
        """In a dry run, the copies that each book would have gained by now."""
        return {}

    def read(self, file: BinaryIO, options: ReadOptions) -> Iterator[_Listed | RejectedRow]:
        for row in read_books(file, options):
            yield row if isinstance(row, RejectedRow) else self._screen(row)

    async def take(self, rows: Sequence[_Listed]) -> list[Outcome | RejectedRow]:
        outcomes, stocks = await self._apply(lambda work: self._decide(work, rows))
        for key, stock in stocks.items():
            self._seen[key] = stock.listed
            if self._dry_run and stock.is_touched:
                self._unwritten[key] = self._unwritten.get(key, 0) + len(stock.additions)
        return [*outcomes]

    def _screen(self, row: BookRow) -> _Listed | RejectedRow:
        details = (row.title, row.author, row.isbn, row.year)
        lookup = BookRepository.lookup(*details)
        fresh = self._claim(row.barcodes, lookup.fingerprint)
        if fresh is None:
            named = " or ".join(row.barcodes)
            return RejectedRow(row.row, f"An earlier row gave barcode {named} to another book.")
        copies = (row.barcodes, row.status)
        return _Listed(row.row, *details, *copies, row.warnings, lookup=lookup, first_named=fresh)

    async def _decide(
        self, work: UnitOfWork, rows: Sequence[_Listed]
    ) -> tuple[list[Outcome], dict[int, _Stock]]:
        await work.one_at_a_time("import")
        stocks = {row.lookup.fingerprint: self._stock_so_far(row) for row in rows}
        for known in await work.books.known(list(stocks)):
            stock = stocks[known.fingerprint]
            stock.copies += known.copies
            if stock.book_id is None:
                stock.book_id, stock.exists = known.id, True
        taken = await work.copies.taken([code for row in rows for code in row.first_named])
        outcomes = [stocks[row.lookup.fingerprint].match(row, taken) for row in rows]
        if not self._dry_run:
            await _save(work, list(stocks.values()))
        return outcomes, stocks

    def _stock_so_far(self, row: _Listed) -> _Stock:
        key, unwritten = row.lookup.fingerprint, self._unwritten
        return _Stock(row, self._seen.get(key, 0), unwritten.get(key, 0), key in unwritten)


async def _save(work: UnitOfWork, stocks: list[_Stock]) -> None:
    stocks = [stock for stock in stocks if stock.is_touched]
    today = await work.today()
    known = [stock.book_id for stock in stocks if stock.book_id]
    if len(titles := await work.holds.titles(known)) < len(known):
        raise Conflict  # one has just been deleted
    book_ids = iter(await work.books.next_ids(sum(stock.book_id is None for stock in stocks)))
    copy_ids = iter(await work.copies.next_ids(sum(len(stock.additions) for stock in stocks)))
    for stock in stocks:
        book_id, row = stock.book_id or next(book_ids), stock.row
        if stock.book_id is None:
            work.books.save(Book(book_id, row.title, row.author, row.isbn, row.year), row.lookup)
        line = iter(titles[book_id].waiting if book_id in titles else ())
        for barcode, row in stock.additions:
            if row.status == "lost" or row.status == "withdrawn":
                add_copy(work, next(copy_ids), book_id, barcode, None, today, row.status)
            else:
                add_copy(work, next(copy_ids), book_id, barcode, next(line, None), today)
