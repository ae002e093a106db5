from libraryd.domain.keys import Caller
from libraryd.domain.notices import Notice
from libraryd.domain.paging import Page, PageRequest
from libraryd.services.service import Service


class NoticeService(Service):
    async def find(
        self, caller: Caller, page: PageRequest, card: str | None = None
    ) -> Page[Notice]:
        work = self.transactions.read(caller)
        return await work.notices.find(await work.members.id_of(card), page)
