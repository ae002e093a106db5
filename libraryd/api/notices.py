from typing import Annotated

from fastapi import Query

from libraryd.api.access import Reader
from libraryd.api.routing import library_router
from libraryd.api.values import Code, ListQuery
from libraryd.domain.notices import Notice
from libraryd.domain.paging import Page

router = library_router("Notices")


class NoticeQuery(ListQuery):
    card: Code | None = None


@router.get("/v1/notices")
async def find_notices(call: Reader, query: Annotated[NoticeQuery, Query()]) -> Page[Notice]:
    return await call.library.notices.find(call.caller, query.page, query.card)
