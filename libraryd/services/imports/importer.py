from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Iterator, Sequence
from typing import BinaryIO, Generic, TypeVar

from libraryd.domain.keys import Caller
from libraryd.domain.transfer import Outcome
from libraryd.formats.rows import BookRow, LoanRow, MemberRow, ReadOptions, RejectedRow
from libraryd.storage.transactions import Transactions
from libraryd.storage.unit_of_work import UnitOfWork

Row = TypeVar("Row", bound=BookRow | MemberRow | LoanRow)
T = TypeVar("T")


class Importer(ABC, Generic[Row]):
    """Takes one file's rows, a batch at a time, and remembers what it needs between batches."""

    def __init__(self, transactions: Transactions, caller: Caller, dry_run: bool) -> None:
        self._transactions = transactions
        self._caller = caller
        self._dry_run = dry_run
        self._seen: dict[int, int] = {}  # how often the file has named each thing so far
        self._first_use: dict[int, int] = {}

    @abstractmethod
    def read(self, file: BinaryIO, options: ReadOptions) -> Iterator[Row | RejectedRow]:
        """Is run in a thread and ahead of `take`, so work that needs no database belongs here."""

    @abstractmethod
    async def take(self, rows: Sequence[Row]) -> list[Outcome | RejectedRow]:
        """One outcome for each row."""

    async def _apply(self, decide: Callable[[UnitOfWork], Awaitable[T]]) -> T:
        """A dry run makes the very same decisions, and never writes them."""
        if self._dry_run:
            return await decide(self._transactions.rehearsal(self._caller))
        return await self._transactions.change(self._caller, decide)

    def _claim(self, codes: Sequence[str], fingerprint: int) -> list[str] | None:
        """Those that the file names for the first time, or None if one went to something else."""
        # Keyed by hash, since a million strings would take several times the memory.
        if any(self._first_use.get(hash(code), fingerprint) != fingerprint for code in codes):
            return None
        fresh = [code for code in codes if hash(code) not in self._first_use]
        for code in fresh:
            self._first_use[hash(code)] = fingerprint
        return fresh
