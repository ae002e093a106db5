from typing import Annotated, Literal

from fastapi import Query
from typing_extensions import TypedDict

from libraryd.api.access import AnyoneOrKey, Staff
from libraryd.api.loans import CopyAsShown
from libraryd.api.routing import library_router
from libraryd.api.values import Code, ListQuery, PathId, body
from libraryd.domain.books import CopyView
from libraryd.domain.paging import Page
from libraryd.services.copies import Gone

router = library_router("Copies")


@body
class NewCopy(TypedDict, total=False):
    barcode: Code | None


@body
class CopyChanges(TypedDict, total=False):
    status: Literal[Gone, "available"]
    barcode: Code
    expect: CopyAsShown


@router.post("/v1/books/{id}/copies", status_code=201)
async def add_copy(call: Staff, id: PathId, copy: NewCopy | None = None) -> CopyView:
    return await call.library.copies.add(call.caller, id, **copy or {})


@router.get("/v1/books/{id}/copies")
async def list_copies(
    call: AnyoneOrKey, id: PathId, query: Annotated[ListQuery, Query()]
) -> Page[CopyView]:
    return await call.library.copies.of_book(call.caller, id, query.page)


@router.get("/v1/copies/{barcode:path}")
async def get_copy(call: AnyoneOrKey, barcode: Code) -> CopyView:
    return await call.library.copies.get(call.caller, barcode)


@router.patch("/v1/copies/{barcode:path}")
async def edit_copy(call: Staff, barcode: Code, changes: CopyChanges) -> CopyView:
    """Mark a copy lost or withdrawn, bring it back, or give it a new barcode."""
    return await call.library.copies.edit(call.caller, barcode, **changes)
