from sqlalchemy import exists, func, select

from libraryd.domain.errors import NotFound
from libraryd.domain.ledger import Entry
from libraryd.domain.paging import Page, PageRequest
from libraryd.storage.changes import Writer
from libraryd.storage.paging import Listing
from libraryd.storage.query import (
    Facts,
    Statement,
    equals,
    record,
)
from libraryd.storage.session import Repository, id_query
from libraryd.storage.tables import ledger, lost_race

_OF_MEMBER = select(record(Entry, ledger)).where(equals(ledger.c.member_id))
_GET = Facts("get entry", Entry, _OF_MEMBER.where(equals(ledger.c.id)))
_WHOLE = Facts("whole ledger", Entry, _OF_MEMBER.order_by(ledger.c.id))
_PAGED = Listing("list ledger", Entry, _OF_MEMBER, [ledger.c.id])
_IN_USE = Facts("ledger in use", bool, select(func.to_json(exists(ledger.select()))))
_STILL_UNUSED = Statement("check ledger", select(lost_race).where(exists(ledger.select())))
_IDS = id_query(ledger)
_WRITER = Writer(ledger, Entry)


class LedgerRepository(Repository):
    async def get(self, member_id: int, entry_id: int) -> Entry:
        self._changes.require("member", member_id)
        if entry := await self._session.first(_GET, member_id=member_id, id=entry_id):
            return entry
        raise NotFound("entry")

    async def whole(self, member_id: int) -> list[Entry]:
        """With this use case's own entries, since one correction bears on the next."""
        self._changes.require("member", member_id)
        unwritten = self._changes.rows.get(_WRITER, {}).values()
        added = [each for each in unwritten if each.member_id == member_id]
        return await self._session.all(_WHOLE, member_id=member_id) + added

    async def page(self, member_id: int, page: PageRequest) -> Page[Entry]:
        return await _PAGED.page(self._session, page, member_id=member_id)

    async def in_use(self) -> bool:
        return await self._session.one(_IN_USE)

    def insist_unused(self) -> None:
        """Call it after saving the policy, which waits for every change under the old one."""
        self._changes.then(_STILL_UNUSED, {})

    async def next_ids(self, count: int) -> list[int]:
        return await self._session.all(_IDS, count=count) if count else []

    def add(self, entry: Entry) -> None:
        self._changes.add(_WRITER, entry)
