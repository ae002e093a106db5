"""The outbox."""

from datetime import date, datetime

from sqlalchemy import case, func, null, select, tuple_, update
from sqlalchemy.dialects.postgresql import Insert, insert

from libraryd.domain.notices import (
    HoldReadyNotice,
    Notice,
    NoticeKind,
    NoticeStatus,
    OutgoingNotice,
)
from libraryd.domain.paging import Page, PageRequest
from libraryd.storage.changes import Writer
from libraryd.storage.paging import Listing
from libraryd.storage.query import (
    Query,
    Statement,
    constant,
    day,
    equals,
    number,
    record,
    scalar,
    string,
    value_for,
)
from libraryd.storage.repositories.holds import hold_record
from libraryd.storage.repositories.loans import BY_DUE_DATE, LOAN
from libraryd.storage.repositories.members import MEMBER
from libraryd.storage.session import Repository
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
    .outerjoin(copies, copies.c.id == loans.c.copy_id)
    .outerjoin(holds, holds.c.id == notices.c.hold_id)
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
_OUTGOING = Query(
    "get notice",
    OutgoingNotice,
    select(
        record(
            OutgoingNotice,
            notices,
            notice=_NOTICE,
            member=case((member_is_known, MEMBER)),
            loan=case((loans.c.id.is_not(None), LOAN)),
            hold=case((holds.c.id.is_not(None), hold_record(null()))),
        )
    )
    .select_from(_WITH_FACTS)
    .where(equals(notices.c.id)),
)

_NOW = value_for(notices.c.send_after, "now")
_UNTIL = value_for(notices.c.send_after, "until")
_NEXT = (
    select(notices.c.id)
    .where(notice_is_pending, notices.c.send_after <= _NOW)
    .order_by(notices.c.send_after, notices.c.id)
    .limit(1)
    .with_for_update(skip_locked=True)
)
_CLAIM = Query(
    "claim notice",
    int,
    update(notices)
    .where(notices.c.id == scalar(_NEXT, notices))
    .values(send_after=_UNTIL, attempts=notices.c.attempts + 1)
    .returning(notices.c.id),
)
_RELEASE = Statement(
    "release notices",
    update(notices).where(notice_is_pending, notices.c.send_after > _UNTIL).values(send_after=_NOW),
)
_SETTLE = Statement(
    "settle notice",
    update(notices)
    .where(equals(notices.c.id, "notice_id"), equals(notices.c.attempts, "attempt"))
    .values(status=string("outcome"), send_after=_UNTIL),
)

_BATCH = (
    select(loans.c.id, loans.c.member_id, loans.c.due_on)
    .where(
        loan_is_open,
        tuple_(*BY_DUE_DATE) > tuple_(day("after_due_on"), number("after_id")),
        loans.c.due_on <= day("last_due_on"),
    )
    .order_by(*BY_DUE_DATE)
    .limit(number("batch_size"))
    .cte("batch")
)
_ALREADY_WRITTEN = select(notices.c.id).where(
    notices.c.loan_id == _BATCH.c.id,
    notices.c.deadline == _BATCH.c.due_on,
    notices.c.kind == string("notice_kind"),
)
_WRITTEN = (
    insert(notices)
    .from_select(
        ["loan_id", "member_id", "deadline", "kind", "created_at"],
        select(*_BATCH.c, string("notice_kind"), _NOW).where(
            scalar(_ALREADY_WRITTEN, notices).is_(None)
        ),
    )
    .on_conflict_do_nothing()  # another instance is scanning too
    .returning(notices.c.id)
    .cte("written")
)
_WRITE_BATCH = Query(
    "write loan notices",
    tuple[date, int, int],
    select(
        func.json_build_array(_BATCH.c.due_on, _BATCH.c.id, scalar(select(func.count()), _WRITTEN))
    )
    .order_by(_BATCH.c.due_on.desc(), _BATCH.c.id.desc())
    .limit(1),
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

    async def write_for_loans(
        self, kind: NoticeKind, after: tuple[date, int], last_due_on: date, size: int, now: datetime
    ) -> tuple[date, int, int] | None:
        """One batch: the due date and id that it reached and how many it wrote, or None."""
        return await self._session.first(
            _WRITE_BATCH,
            notice_kind=kind,
            after_due_on=after[0],
            after_id=after[1],
            last_due_on=last_due_on,
            batch_size=size,
            now=now,
        )

    async def oldest_pending(self) -> datetime | None:
        return await self._session.first(_OLDEST)

    async def claim(self, now: datetime, until: datetime) -> OutgoingNotice | None:
        """Other senders pass it over until `until`, and then take it if this one has died."""
        notice_id = await self._session.first(_CLAIM, now=now, until=until)
        return await self._session.first(_OUTGOING, id=notice_id) if notice_id else None

    async def release_after(self, latest: datetime, now: datetime) -> None:
        """No wait is that long, unless it was worked out while the clock was ahead."""
        await self._session.run(_RELEASE, until=latest, now=now)

    async def settle(
        self, claimed: OutgoingNotice, outcome: NoticeStatus, retry_at: datetime
    ) -> None:
        """Does nothing if the notice has been revived, or claimed again, in the meantime."""
        claim = {"notice_id": claimed.notice.id, "attempt": claimed.attempts}
        await self._session.run(_SETTLE, **claim, outcome=outcome, until=retry_at)
