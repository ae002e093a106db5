import hashlib
import tempfile
from typing import Annotated, BinaryIO, cast

from fastapi import Query
from pydantic import BaseModel, Field

from libraryd.api.access import Staff
from libraryd.api.routing import library_router
from libraryd.domain.transfer import DateOrder, ImportKind, ImportReport

MAX_UPLOAD_BYTES = 100 * 1024 * 1024

router = library_router("Import")
_FILE = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}


class ImportQuery(BaseModel, extra="forbid"):
    dry_run: bool = False
    column: list[str] = Field([], description="FIELD=HEADER, for a header that is not recognised")
    encoding: str | None = None
    date_order: DateOrder | None = None


@router.post("/v1/imports/{kind}", openapi_extra={"requestBody": {"content": _FILE}})
async def import_file(
    call: Staff, kind: ImportKind, query: Annotated[ImportQuery, Query()]
) -> ImportReport:
    """The body is the file itself: `curl --data-binary @books.csv`."""
    digest = hashlib.sha256()
    with tempfile.TemporaryFile() as file:

        def receive(chunk: bytes) -> None:
            digest.update(chunk)
            file.write(chunk)

        await call.read_into(receive, MAX_UPLOAD_BYTES)
        file.seek(0)
        return await call.library.imports.run(
            call.caller_with_body(digest.digest()),
            kind,
            cast(BinaryIO, file),
            dry_run=query.dry_run,
            columns=query.column,
            encoding=query.encoding,
            date_order=query.date_order,
        )
