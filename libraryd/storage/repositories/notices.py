"""The outbox."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import (
    JSON,
    Boolean,
    Date,
    Integer,
    Table,
    Text,
    any_,
    bindparam,
    case,
    cast,
    column,
    exists,
    func,
    literal_column,
    null,
    select,
    update,
)
from sqlalchemy.dialects.postgresql import Insert, insert

from libraryd.domain.members import Member
from libraryd.domain.notices import (
    HoldReadyNotice,
    Item,
    Notice,
    NoticeStatus,
    OutgoingNotice,
    Window,
)
from libraryd.domain.paging import Page, PageRequest
from libraryd.storage.changes import Writer
from libraryd.storage.paging import Listing
from libraryd.storage.query import (
    Query,
    Statement,
    among,
    array_of,
    as_json,
    constant,
    day,
    equals,
    json_object,
    record,
    scalar,
    string,
    value_for,
)
from libraryd.storage.repositories.holds import hold_record
from libraryd.storage.repositories.loans import LOAN
from libraryd.storage.repositories.members import MEMBER
from libraryd.storage.repositories.sweeps import IS_SWEEPING
from libraryd.storage.session import Repository
from libraryd.storage.sorting import in_any_case
from libraryd.storage.tables import (
    books,
    copies,
    holds,
    loan_is_open,
    loans,
    member_is_known,
    members,
    notice_is_pending,
    notices,
)

_WITH_FACTS = (
    notices.outerjoin(members, members.c.id == notices.c.member_id)
    .outerjoin(loans, loans.c.id == notices.c.loan_id)
    .outerjoin(holds, holds.c.id == notices.c.hold_id)
    .outerjoin(copies, copies.c.id == func.coalesce(loans.c.copy_id, holds.c.copy_id))
    .outerjoin(books, books.c.id == func.coalesce(copies.c.book_id, holds.c.book_id))
)
_NOTICE = record(Notice, notices, card=members.c.card, title=books.c.title)
_ALL = Listing(
    "list notices",
    Notice,
    select(_NOTICE).select_from(_WITH_FACTS),
    [notices.c.id],
    {"member_id": equals(notices.c.member_id)},
)


def _item(loan: Any, hold: Any) -> Any:
    return json_object(title=books.c.title, barcode=copies.c.barcode, loan=loan, hold=hold)


_HOLD = hold_record(null())
_OUTGOING = Query(
    "get notices",
    OutgoingNotice,
    select(
        record(
            OutgoingNotice,
            notices,
            notice=_NOTICE,
            member=case((member_is_known, MEMBER)),
            item=_item(
                case((loans.c.id.is_not(None), LOAN)), case((holds.c.id.is_not(None), _HOLD))
            ),
        )
    )
    .select_from(_WITH_FACTS)
    .where(among(notices.c.id, "ids"))
    .order_by(notices.c.id),
    prepare=False,
)

_NOW = value_for(notices.c.send_after, "now")
_UNTIL = value_for(notices.c.send_after, "until")
_IS_DUE = notice_is_pending & (notices.c.send_after <= _NOW)
_next = (
    select(notices)
    .where(_IS_DUE, ~IS_SWEEPING)
    .order_by(notices.c.send_after, notices.c.id)
    .limit(literal_column("1"))
    .cte("next")
)


def _of_next(name: str) -> Any:
    return scalar(select(_next.c[name]), _next)


# Materialized, so that they are found by their member and not among all that are pending.
_theirs = (
    select(notices)
    .where((notices.c.id == _of_next("id")) | (notices.c.member_id == _of_next("member_id")))
    .cte("theirs")
    .prefix_with("MATERIALIZED")
)
# Those that were tried together stay together, so that a retry is the same mail.
_OF_ONE_MAIL = select(_theirs.c.id).where(
    *(_theirs.c[name] == _of_next(name) for name in ("status", "attempts", "send_after"))
)
_CLAIM = Query(
    "claim notices",
    int,
    update(notices)
    .where(notices.c.id == any_(func.array(scalar(_OF_ONE_MAIL, _theirs))))
    .where(notices.c.attempts == _of_next("attempts"))  # or another sender was quicker
    .values(send_after=_UNTIL, attempts=notices.c.attempts + 1)
    .returning(notices.c.id),
    prepare=False,
)
_RELEASE = Statement(
    "release notices",
    update(notices).where(notice_is_pending, notices.c.send_after > _UNTIL).values(send_after=_NOW),
)
_SETTLE = Statement(
    "settle notices",
    update(notices)
    .where(among(notices.c.id, "ids"), among(cast(notices.c.token, Text), "tokens"))
    .where(equals(notices.c.attempts, "attempt"))
    .values(status=string("outcome"), send_after=_UNTIL),
)

_window = (
    func.json_to_recordset(cast(string("windows"), JSON))
    .table_valued(
        column("kind", Text), column("step", Integer), column("first", Date), column("last", Date)
    )
    .render_derived("due", with_types=True)
)
# It repeats `news_of`, and tests/storage/test_rules_in_sql.py holds the two together.
_CALLS_FOR_NOTICE = loan_is_open & loans.c.due_on.between(_window.c.first, _window.c.last)


def _is_outdated(step: Any) -> Any:
    return (notices.c.step < step) | (notices.c.status == constant("cancelled"))


_IS_UNTOLD = _CALLS_FOR_NOTICE & ~exists().where(
    notices.c.loan_id == loans.c.id,
    notices.c.deadline == loans.c.due_on,
    notices.c.kind == _window.c.kind,
    ~_is_outdated(_window.c.step),
)
_UNTOLD = Query(
    "members to notify",
    int,
    select(loans.c.member_id).where(_IS_UNTOLD).distinct().order_by(loans.c.member_id),
    prepare=False,
)
_new = insert(notices).from_select(
    ["loan_id", "member_id", "deadline", "kind", "step", "created_at"],
    select(loans.c.id, loans.c.member_id, loans.c.due_on, _window.c.kind, _window.c.step, _NOW)
    .where(_IS_UNTOLD, among(loans.c.member_id, "member_ids"), ~IS_SWEEPING)
    .order_by(loans.c.id),  # so that two scans lock in one order
)
# A later step takes over the row, since the first release allows a due date only one of a kind.
_AFRESH = ("step", "created_at", "status", "token", "attempts", "send_after")
_WRITE = Statement(
    "write loan notices",
    _new.on_conflict_do_update(
        index_elements=["loan_id", "deadline", "kind"],
        set_={name: _new.excluded[name] for name in _AFRESH},
        where=_is_outdated(_new.excluded.step),
    ).execution_options(preserve_rowcount=True),
    prepare=False,
)

_THEIR_LOANS = (loans.c.member_id == members.c.id) & loan_is_open
_THEIR_LOANS &= loans.c.due_on.between(day("first"), day("last"))
_THEIR_HOLDS = (holds.c.member_id == members.c.id) & (holds.c.status == constant("ready"))
_THEIR_HOLDS &= bindparam("with_holds", type_=Boolean)
_LENT = select(array_of(_item(LOAN, null()), loans.c.id)).where(
    _THEIR_LOANS, copies.c.id == loans.c.copy_id, books.c.id == copies.c.book_id
)
_KEPT = select(array_of(_item(null(), _HOLD), holds.c.id)).where(
    _THEIR_HOLDS, copies.c.id == holds.c.copy_id, books.c.id == holds.c.book_id
)


def _has_any(table: Table, theirs: Any) -> Any:
    """Unlike EXISTS, it is asked member by member, so a page does not read every loan."""
    return scalar(select(table.c.id).where(theirs).limit(literal_column("1")), table).is_not(None)


_ADDRESSEES = Listing(
    "list addressees",
    tuple[Member, list[Item], list[Item]],
    select(
        func.json_build_array(
            MEMBER, scalar(_LENT, loans, copies, books), scalar(_KEPT, holds, copies, books)
        )
    )
    .select_from(members)
    .where(_has_any(loans, _THEIR_LOANS) | _has_any(holds, _THEIR_HOLDS)),
    [members.c.id],
    {
        "group": in_any_case(members.c.group) == in_any_case(string("group")),
        "no_email": members.c.email.is_(None),
    },
    prepare=False,
)


class _HoldNoticeWriter(Writer):
    def on_conflict(self, statement: Insert) -> Insert:
        # The hold lost its copy and got another the same day: send what was called off.
        return statement.on_conflict_do_update(
            index_elements=["hold_id", "deadline"],
            set_={"status": "pending", "attempts": notices.c.attempts + 1},
            where=notice_is_pending | (notices.c.status == constant("cancelled")),
        )


_WRITER = _HoldNoticeWriter(notices, HoldReadyNotice)
_OLDEST = Query(
    "oldest pending notice",
    datetime,
    select(func.to_json(func.min(notices.c.created_at))).where(notice_is_pending),
)


class NoticeRepository(Repository):
    async def find(self, member_id: int | None, page: PageRequest) -> Page[Notice]:
        return await _ALL.page(self._session, page, member_id=member_id)

    def add(self, notice: HoldReadyNotice) -> None:
        self._changes.add(_WRITER, notice)

    async def members_to_notify(self, windows: Sequence[Window]) -> list[int]:
        return await self._session.all(_UNTOLD, windows=as_json(windows))

    async def write_for(
        self, member_ids: Sequence[int], windows: Sequence[Window], now: datetime
    ) -> int:
        """A member's notices appear all at once, so that one mail takes them all."""
        values = {"member_ids": member_ids, "windows": as_json(windows), "now": now}
        return (await self._session.run(_WRITE, **values)).rowcount

    async def addressees(
        self,
        page: PageRequest,
        windows: Sequence[Window],
        with_holds: bool,
        group: str | None,
        with_email: bool,
    ) -> Page[tuple[Member, list[Item], list[Item]]]:
        """Each with their loans that are due within or between the windows, and ready holds."""
        return await _ADDRESSEES.page(
            self._session,
            page,
            first=min((window.first for window in windows), default=None),
            last=max((window.last for window in windows), default=None),
            with_holds=with_holds,
            group=group,
            no_email=None if with_email else True,
        )

    async def oldest_pending(self) -> datetime | None:
        return await self._session.first(_OLDEST)

    async def claim(self, now: datetime, until: datetime) -> list[OutgoingNotice]:
        """One member's. Other senders pass them over until `until`, in case this one has died."""
        ids = await self._session.all(_CLAIM, now=now, until=until)
        return await self._session.all(_OUTGOING, ids=ids) if ids else []

    async def release_after(self, latest: datetime, now: datetime) -> None:
        """No wait is that long, unless it was worked out while the clock was ahead."""
        await self._session.run(_RELEASE, until=latest, now=now)

    async def settle(
        self, claimed: Sequence[OutgoingNotice], outcome: NoticeStatus, retry_at: datetime
    ) -> None:
        """Passes over any that has been written anew, or claimed again, in the meantime."""
        claim = {
            "ids": [each.notice.id for each in claimed],
            "tokens": [each.token for each in claimed],
            "attempt": claimed[0].attempts,
        }
        await self._session.run(_SETTLE, **claim, outcome=outcome, until=retry_at)
