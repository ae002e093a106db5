from libraryd.services.books import BookService
from libraryd.services.copies import CopyService
from libraryd.services.exports import ExportService
from libraryd.services.history import HistoryService
from libraryd.services.holds import HoldService
from libraryd.services.imports.service import ImportService
from libraryd.services.keys import KeyService
from libraryd.services.labels import LabelService
from libraryd.services.ledger import LedgerService
from libraryd.services.loans import LoanService
from libraryd.services.members import MemberService
from libraryd.services.notices import NoticeService
from libraryd.services.own_account import OwnAccountService
from libraryd.services.pins import PinService
from libraryd.services.policy import PolicyService
from libraryd.services.privacy import PrivacyService
from libraryd.services.reports import ReportService
from libraryd.services.sessions import SessionService
from libraryd.services.staff import StaffService
from libraryd.services.stocktake import StocktakeService
from libraryd.services.sweeps import SweepService
from libraryd.storage.caching_books import CachingBookRepository
from libraryd.storage.transactions import Transactions


class LibraryService:
    """Groups the use cases by area: `library.loans.check_out(...)`."""

    def __init__(self, transactions: Transactions, books: CachingBookRepository) -> None:
        self.sweeps = SweepService(transactions)
        self.books = BookService(transactions, books)
        self.copies = CopyService(transactions)
        self.exports = ExportService(transactions)
        self.history = HistoryService(transactions)
        self.holds = HoldService(transactions)
        self.imports = ImportService(transactions, books)
        self.keys = KeyService(transactions)
        self.labels = LabelService(transactions)
        self.ledger = LedgerService(transactions)
        self.loans = LoanService(transactions)
        self.members = MemberService(transactions)
        self.notices = NoticeService(transactions)
        self.own = OwnAccountService(transactions)
        self.pins = PinService(transactions)
        self.policy = PolicyService(transactions, self.sweeps)
        self.privacy = PrivacyService(transactions)
        self.reports = ReportService(transactions)
        self.sessions = SessionService(transactions, self.keys)
        self.staff = StaffService(transactions)
        self.stocktake = StocktakeService(transactions)
