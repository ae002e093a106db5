"""One use case's view of the library: who asks, when, and the repositories."""

from datetime import datetime

from sqlalchemy import select

from libraryd.domain.books import Copy
from libraryd.domain.history import Action, Event
from libraryd.domain.keys import Caller
from libraryd.domain.policy import Today
from libraryd.storage.changes import Kind, version_of
from libraryd.storage.query import Facts, string
from libraryd.storage.repositories.answers import AnswerRepository
from libraryd.storage.repositories.books import BookRepository
from libraryd.storage.repositories.catalogue import CatalogueRepository
from libraryd.storage.repositories.copies import CopyRepository
from libraryd.storage.repositories.dossier import DossierRepository
from libraryd.storage.repositories.exports import ExportRepository
from libraryd.storage.repositories.guesses import GuessRepository
from libraryd.storage.repositories.history import HistoryRepository
from libraryd.storage.repositories.holds import HoldRepository
from libraryd.storage.repositories.imports import ImportRepository
from libraryd.storage.repositories.keys import KeyRepository
from libraryd.storage.repositories.ledger import LedgerRepository
from libraryd.storage.repositories.lending import LendingRepository
from libraryd.storage.repositories.loans import LoanRepository
from libraryd.storage.repositories.members import MemberRepository
from libraryd.storage.repositories.notices import NoticeRepository
from libraryd.storage.repositories.policy import PolicyMemo, PolicyRepository
from libraryd.storage.repositories.privacy import PrivacyRepository
from libraryd.storage.repositories.reports import ReportRepository
from libraryd.storage.repositories.sessions import SessionRepository
from libraryd.storage.repositories.staff import StaffRepository
from libraryd.storage.repositories.stale_words import StaleWordRepository
from libraryd.storage.repositories.stocktake import StocktakeRepository
from libraryd.storage.repositories.summary import SummaryRepository
from libraryd.storage.repositories.sweeps import SweepRepository
from libraryd.storage.repositories.totals import TotalsRepository
from libraryd.storage.session import Session

_VERSION = Facts("get version", int, select(version_of(string("kind"), 0)))


class UnitOfWork:
    def __init__(
        self, session: Session, memo: PolicyMemo, trusts_memo: bool, now: datetime, caller: Caller
    ) -> None:
        self._session = session
        self.now = now
        self.caller = caller
        self.actions: dict[Action, int] = {}
        self.answers = AnswerRepository(session)
        self.books = BookRepository(session)
        self.catalogue = CatalogueRepository(session)
        self.copies = CopyRepository(session)
        self.dossiers = DossierRepository(session)
        self.exports = ExportRepository(session)
        self.guesses = GuessRepository(session)
        self.history = HistoryRepository(session)
        self.holds = HoldRepository(session)
        self.imports = ImportRepository(session)
        self.keys = KeyRepository(session)
        self.ledger = LedgerRepository(session)
        self.lending = LendingRepository(session)
        self.loans = LoanRepository(session)
        self.members = MemberRepository(session)
        self.notices = NoticeRepository(session)
        self.policy = PolicyRepository(session, memo, trusts_memo)
        self.privacy = PrivacyRepository(session)
        self.reports = ReportRepository(session)
        self.sessions = SessionRepository(session)
        self.staff = StaffRepository(session)
        self.stocktake = StocktakeRepository(session)
        self.stale_words = StaleWordRepository(session)
        self.summary = SummaryRepository(session)
        self.totals = TotalsRepository(session)
        self.sweeps = SweepRepository(session)

    async def today(self) -> Today:
        return (await self.policy.current()).at(self.now)

    async def one_at_a_time(self, kind: Kind) -> None:
        """For changes that belong to no title or member. Call it before reading anything."""
        self._session.changes.guard(kind, 0, await self._session.one(_VERSION, kind=kind))

    def record(
        self,
        action: Action,
        copy: Copy | None = None,
        *,
        member_id: int | None = None,
        book_id: int | None = None,
        loan_id: int | None = None,
        hold_id: int | None = None,
        overrode: tuple[str, ...] = (),
        replaced: str | None = None,
    ) -> None:
        """Add a line to the history, under the caller's name."""
        book_id, copy_id = (copy.book_id, copy.id) if copy else (book_id, None)
        subjects = (member_id, book_id, copy_id, loan_id, hold_id)
        self.history.add(Event(self.now, self.caller.name, action, *subjects, overrode, replaced))
        self.actions[action] = self.actions.get(action, 0) + 1
