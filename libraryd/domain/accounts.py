"""A member with what they have out and what they owe."""

from dataclasses import asdict, dataclass

from libraryd.domain.errors import Overridable, Refused
from libraryd.domain.loans import Loan
from libraryd.domain.members import Member, MemberView, card_objections
from libraryd.domain.policy import Today


@dataclass(frozen=True, slots=True)
class Account:
    member: Member
    open_loans: tuple[Loan, ...] = ()
    balance: int = 0
    version: int = 0
    has_pin: bool = False

    def accruing(self, today: Today) -> int:
        return sum(loan.accruing(today) for loan in self.open_loans)

    def view(self, today: Today) -> MemberView:
        return MemberView(
            **asdict(self.member),
            balance=self.balance,
            accruing=self.accruing(today),
            expired=self.member.has_expired(today.date),
            has_pin=self.has_pin,
        )


def borrowing_objections(account: Account, today: Today) -> list[Overridable]:
    terms = today.policy.terms(account.member.category)
    objections = card_objections(account.member, today.date)
    if len(account.open_loans) >= terms.max_loans:
        message = f"This member has reached their limit of loans, which is {terms.max_loans}."
        objections.append(Overridable("loan_limit", message))
    if (owed := account.balance + account.accruing(today)) > terms.max_balance:
        message = (
            f"This member owes {today.policy.money.in_words(owed)}, "
            f"and the limit is {today.policy.money.in_words(terms.max_balance)}."
        )
        objections.append(Overridable("balance_too_high", message))
    return objections


def check_erasable(account: Account) -> None:
    if account.open_loans:
        raise Refused("member_has_loans", "This member still has books out.")
    if account.balance:
        raise Refused("member_has_balance", "This member's balance must be settled first.")
