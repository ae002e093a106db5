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
from libraryd.storage.repositories.labels import LabelRepository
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


class Repositories:
    """One of each, on one session."""

    def __init__(self, session: Session, memo: PolicyMemo, trusts_memo: bool) -> None:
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
        self.labels = LabelRepository(session)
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
