from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import any_, delete, exists, func, select, union

from libraryd.domain import fields
from libraryd.domain.books import Book, ListedBook
from libraryd.domain.errors import NotFound
from libraryd.domain.paging import Page, PageRequest
from libraryd.domain.words import searchable_words
from libraryd.storage.changes import Upserter, version_of
from libraryd.storage.finding import Finder
from libraryd.storage.query import (
    Expression,
    Facts,
    Statement,
    among,
    constant,
    equals,
    record,
    scalar,
)
from libraryd.storage.search import Lookup, lookup_of, search_values, tiers
from libraryd.storage.session import Repository, id_query
from libraryd.storage.tables import book_orders, books, copies, loans


@dataclass(frozen=True, slots=True)
class KnownBook:
    fingerprint: int
    id: int
    copies: int


def _copies(*conditions: Expression) -> Expression:
    return scalar(select(func.count()).where(copies.c.book_id == books.c.id, *conditions), copies)


_LISTED = select(
    record(
        ListedBook,
        books,
        copies=_copies(
            copies.c.status != constant("lost"), copies.c.status != constant("withdrawn")
        ),
        available=_copies(copies.c.status == constant("available")),
    )
).select_from(books)
_WITH_CODE = union(
    select(copies.c.book_id).where(equals(copies.c.barcode, "code")),
    select(books.c.id).where(equals(books.c.isbn)).correlate(None),
)
_HAS_CODE = books.c.id == any_(func.array(_WITH_CODE.scalar_subquery()))
_FINDER = Finder(
    "find books", ListedBook, _LISTED, books.c.id, tiers(books, _HAS_CODE), book_orders, {}
)
_GET = Facts(
    "get book",
    tuple[Book, int],
    select(
        func.json_build_array(record(Book, books), version_of(constant("book"), books.c.id))
    ).where(equals(books.c.id)),
)
_KNOWN = Facts(
    "match books",
    KnownBook,
    select(record(KnownBook, books, copies=_copies()))
    .where(among(books.c.fingerprint, "fingerprints"))
    .order_by(books.c.id),
)
_WAS_LENT = Facts(
    "book was lent",
    bool,
    select(func.to_json(exists().where(equals(copies.c.book_id), loans.c.copy_id == copies.c.id))),
)
_DELETE = Statement("delete book", delete(books).where(equals(books.c.id)))
_IDS = id_query(books)
_WRITER = Upserter(books, Book, derived=Lookup._fields)


def _as_isbn(query: str) -> str | None:
    try:
        return fields.isbn(query)
    except ValueError:
        return None


class BookRepository(Repository):
    @staticmethod
    def lookup(title: str, author: str | None, isbn: str | None, year: int | None) -> Lookup:
        return lookup_of(title, searchable_words(f"{title} {author or ''}"), author, isbn, year)

    async def get(self, book_id: int) -> Book:
        for book, version in await self._session.all(_GET, id=book_id):
            self._changes.guard("book", book_id, version)
            return book
        raise NotFound("book")

    async def find(
        self, page: PageRequest, q: str | None = None, sort: str | None = None, **filters: object
    ) -> Page[ListedBook]:
        search = {"isbn": _as_isbn(q), **search_values(q)} if q else {}
        return await _FINDER.page(self._session, page, search, sort, **filters)

    async def known(self, fingerprints: Sequence[int]) -> list[KnownBook]:
        """For an import, which is `one_at_a_time`."""
        self._changes.require("import", 0)
        return await self._session.all(_KNOWN, fingerprints=fingerprints)

    async def was_ever_lent(self, book_id: int) -> bool:
        self._changes.require("book", book_id)
        return await self._session.one(_WAS_LENT, book_id=book_id)

    async def next_ids(self, count: int) -> list[int]:
        ids = await self._session.all(_IDS, count=count)
        self._changes.guarded.update(("book", each) for each in ids)  # nobody else knows them yet
        return ids

    def save(self, book: Book, lookup: Lookup | None = None) -> None:
        """An import works `lookup` out ahead of time, while the database is busy."""
        lookup = lookup or self.lookup(book.title, book.author, book.isbn, book.year)
        self._changes.add(_WRITER, book, **lookup._asdict())

    def delete(self, book_id: int) -> None:
        self._changes.then(_DELETE, {"book": [book_id]}, id=book_id)
