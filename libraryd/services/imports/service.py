import asyncio
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any, BinaryIO

from libraryd.domain.errors import Invalid
from libraryd.domain.keys import AlreadyAnswered, Caller
from libraryd.domain.transfer import DateOrder, ImportKind, ImportReport, RowProblem
from libraryd.formats.rows import ReadOptions, RejectedRow
from libraryd.services.imports.books import BookImporter
from libraryd.services.imports.importer import Importer
from libraryd.services.imports.loans import LoanImporter
from libraryd.services.imports.members import MemberImporter
from libraryd.services.service import Service

BATCH_SIZE = 1000

_IMPORTERS: dict[ImportKind, type[Importer[Any]]] = {
    "books": BookImporter,
    "members": MemberImporter,
    "loans": LoanImporter,
}


class ImportService(Service):
    async def run(
        self,
        caller: Caller,
        kind: ImportKind,
        file: BinaryIO,
        *,
        dry_run: bool = False,
        columns: Sequence[str] = (),
        encoding: str | None = None,
        date_order: DateOrder | None = None,
        on_progress: Callable[[], object] = lambda: None,
    ) -> ImportReport:
        """Each batch commits by itself, so running an interrupted import again finishes it."""
        work = self.transactions.read(caller)
        await work.answers.raise_if_answered(caller.request)
        today = (await work.today()).date
        report, chosen = ImportReport(), dict(map(_field_and_header, columns))
        options = ReadOptions(today, chosen, encoding, date_order, report.unused_columns.extend)
        importer = _IMPORTERS[kind](self.transactions, Caller(caller.name), dry_run)
        rows = importer.read(file, options)
        upcoming = asyncio.create_task(_next_batch(rows))
        try:
            if await upcoming and not dry_run:  # the file has passed its checks
                await self._reserve_key(caller)
            while batch := await upcoming:
                upcoming = asyncio.create_task(_next_batch(rows))  # while the database writes
                await _take(importer, batch, report)
                on_progress()
        finally:
            upcoming.cancel()
        if not report.created + report.matched + report.rejected:
            report.problems.append(RowProblem(1, "The file has a header and no rows."))
        return report if dry_run else await self._remember(caller, report)

    async def _reserve_key(self, caller: Caller) -> None:
        """So that another file under the same key is refused before it has changed anything."""
        if request := caller.request:
            begun = replace(request, idempotency_key=f"{request.idempotency_key}\nbegun")
            with suppress(AlreadyAnswered):  # the same file may carry on
                await self._remember(Caller(caller.name, begun), ImportReport())

    async def _remember(self, caller: Caller, report: ImportReport) -> ImportReport:
        """Changes nothing, but stores the report under the request's Idempotency-Key."""
        return await self.transactions.change(caller, lambda _: asyncio.sleep(0, report))


def _field_and_header(column: str) -> tuple[str, str]:
    field, _, header = column.partition("=")
    if not field.strip() or not header.strip():
        raise Invalid("column", "must be FIELD=HEADER, such as title=Titre")
    return field.strip(), header


async def _next_batch(rows: Iterator[Any]) -> list[Any]:
    """In a thread, so a server goes on lending; a little at a time, to share the interpreter."""
    batch: list[Any] = []
    while some := await asyncio.to_thread(list, islice(rows, min(50, BATCH_SIZE - len(batch)))):
        batch += some
    return batch


async def _take(importer: Importer[Any], batch: list[Any], report: ImportReport) -> None:
    outcomes = iter(await importer.take([r for r in batch if not isinstance(r, RejectedRow)]))
    for row in batch:
        outcome = row if isinstance(row, RejectedRow) else next(outcomes)
        if isinstance(outcome, RejectedRow):
            report.reject(outcome.row, outcome.message)
        else:
            report.keep(row.row, outcome, row.warnings)
