import gc
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO, cast

import click
import orjson

from libraryd.application import LibraryApplication
from libraryd.cli.session import run
from libraryd.domain.keys import COMMAND_LINE
from libraryd.domain.transfer import ExportKind, ImportKind, ImportReport
from libraryd.formats.limits import MAX_FILE_BYTES, MIB
from libraryd.services.exports import ExportService
from libraryd.services.imports.service import ImportService
from libraryd.services.policy import found_library

_JSON_FIELDS = ("created", "matched", "rejected", "problems")


def import_file(kind: ImportKind, source: BinaryIO, as_json: bool, **options: Any) -> None:
    async def import_rows(app: LibraryApplication) -> ImportReport:
        await found_library(app.transactions)
        size = file.seek(0, 2)
        file.seek(0)
        with click.progressbar(length=size, file=sys.stderr, hidden=not sys.stderr.isatty()) as bar:
            return await ImportService(app.transactions).run(
                COMMAND_LINE,
                kind,
                file,
                on_progress=lambda: bar.update(file.tell() - bar.pos),
                **options,
            )

    gc.freeze()
    gc.set_threshold(100_000)  # a batch makes many objects and no cycles
    with _seekable(source) as file:
        report = run(import_rows, create=True)
    if report.unused_columns:
        unused = ", ".join(map(repr, report.unused_columns))
        click.echo(f"Columns not used: {unused}. To use one, give --column FIELD=HEADER.", err=True)
    if as_json:
        click.echo(orjson.dumps({name: getattr(report, name) for name in _JSON_FIELDS}))
        return
    for problem in report.problems:
        click.echo(f"Row {problem.row}: {problem.message}")
    counts = f"{report.created} created, {report.matched} already there, {report.rejected} rejected"
    click.echo(f"Dry run, nothing changed: {counts}." if options["dry_run"] else f"{counts}.")


def export_csv(kind: ExportKind, output: BinaryIO) -> None:
    run(lambda app: ExportService(app.transactions).write(COMMAND_LINE, kind, output.write))


@contextmanager
def _seekable(source: BinaryIO) -> Iterator[BinaryIO]:
    """A file is read more than once, so a pipe is saved first."""
    if source.seekable():
        yield source
        return
    with tempfile.TemporaryFile() as saved:
        # Just past the limit is enough for the reader to refuse it.
        while saved.tell() <= MAX_FILE_BYTES and (chunk := source.read(MIB)):
            saved.write(chunk)
        yield cast(BinaryIO, saved)
