"""Titles and their barcoded copies."""

from dataclasses import dataclass
from datetime import date
from typing import Literal

from libraryd.domain import fields
from libraryd.domain.errors import Invalid

CopyStatus = Literal["available", "on_loan", "on_hold", "lost", "withdrawn"]


@dataclass(frozen=True, slots=True)
class Book:
    id: int
    title: str
    author: str | None
    isbn: str | None
    year: int | None


@dataclass(frozen=True, slots=True)
class AddedBook(Book):
    barcodes: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class ListedBook(Book):
    copies: int  # not counting lost and withdrawn ones
    available: int


@dataclass(frozen=True, slots=True)
class Copy:
    id: int
    book_id: int
    barcode: str
    status: CopyStatus
    # The hold that it was kept for in vain, until someone has taken it off the hold shelf.
    ended_hold_id: int | None = None


@dataclass(frozen=True, slots=True)
class CopyView:
    barcode: str
    book_id: int
    status: CopyStatus
    due_on: date | None


def check_year(year: int | None, today: date) -> None:
    try:
        if year is not None:
            fields.year(year, today)
    except ValueError as error:
        raise Invalid("year", str(error)) from None
