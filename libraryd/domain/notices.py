"""What the library tells its members, and when."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Literal

from libraryd.domain.fields import FIRST_DAY
from libraryd.domain.holds import Hold
from libraryd.domain.loans import Loan, last_overdue_date
from libraryd.domain.members import Member
from libraryd.domain.policy import Today

NoticeKind = Literal["due_soon", "overdue", "hold_ready"]
NoticeStatus = Literal["pending", "sent", "cancelled", "no_email", "failed"]

DUE_SOON = timedelta(days=2)
FIRST_RETRY = timedelta(seconds=5)
LONGEST_RETRY = timedelta(hours=1)


@dataclass(frozen=True, slots=True)
class Notice:
    id: int
    kind: NoticeKind
    card: str | None
    status: NoticeStatus
    title: str
    deadline: date  # the due date or the pickup date that it is about
    created_at: datetime


@dataclass(frozen=True, slots=True)
class HoldReadyNotice:
    hold_id: int
    member_id: int | None
    deadline: date | None
    created_at: datetime
    kind: NoticeKind = "hold_ready"
    loan_id: None = None


@dataclass(frozen=True, slots=True)
class OutgoingNotice:
    """A notice beside the facts as they stand at the moment of sending."""

    notice: Notice
    token: str  # the same on every attempt, so a mailbox can drop a repeat
    attempts: int
    member: Member | None
    loan: Loan | None
    hold: Hold | None


def due_dates_to_notify(today: date) -> dict[NoticeKind, tuple[date, date]]:
    """For each kind of notice about a loan, the first and last due date that call for it."""
    return {"overdue": (FIRST_DAY, last_overdue_date(today)), "due_soon": (today, today + DUE_SOON)}


def is_still_true(outgoing: OutgoingNotice, today: date) -> bool:
    notice, loan, hold = outgoing.notice, outgoing.loan, outgoing.hold
    if hold:
        return (
            hold.status == "ready"
            and hold.pickup_by == notice.deadline
            and not hold.has_lapsed(today)
        )
    if not loan or loan.returned_on or loan.due_on != notice.deadline:
        return False
    first, last = due_dates_to_notify(today)[notice.kind]
    return first <= loan.due_on <= last


def subject_and_text(outgoing: OutgoingNotice, name: str, today: Today) -> tuple[str, str]:
    notice, loan = outgoing.notice, outgoing.loan
    title = " ".join(notice.title.split())
    if not loan:
        subject, news = "Ready to collect", f"is kept for you until {notice.deadline}."
    elif notice.kind == "due_soon":
        subject, news = "Due soon", f"is due on {notice.deadline}. Please return or renew it."
    else:
        days = loan.late_days(today.date, today.policy.calendar)
        late = f" and is {days} {'day' if days == 1 else 'days'} late" if days else ""
        subject, news = "Overdue", f"was due on {notice.deadline}{late}. Please return it."
        if fine := loan.fine(today):
            news += f"\nThe fine so far is {today.policy.money.in_words(fine)}."
    return f"{subject}: {title}", f'Dear {name},\n\n"{title}" {news}\n\nYour library\n'


def retry_delay(attempts: int) -> timedelta:
    doublings = min(attempts - 1, 16)
    return min(FIRST_RETRY * (1 << doublings), LONGEST_RETRY)
