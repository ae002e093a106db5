"""An xlsx workbook to rows of cells."""

import sys
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from functools import partial
from typing import BinaryIO
from xml.parsers.expat import ExpatError
from zipfile import BadZipFile, ZipFile

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetVisibleEnum,
)

from libraryd.formats import limits
from libraryd.formats.grid import Grid, GridRows
from libraryd.formats.refusals import too_large, unreadable
from libraryd.formats.workbook_survey import SheetSurvey, part_name, survey_sheets

_EXACT_BELOW = 10**15  # a spreadsheet keeps 15 digits and turns the rest into zeros
_DAMAGE = (BadZipFile, CalamineError, ExpatError, zlib.error, EOFError, OSError)
_MISSING_OR_ODD_PART = (LookupError, ValueError, RuntimeError)


def grids(file: BinaryIO) -> list[Grid]:
    """One grid for each visible sheet."""
    with _refusing_damage():
        with ZipFile(file) as archive:
            _check_unpacked_size(archive)
            surveys = survey_sheets(archive)
        file.seek(0)
        with CalamineWorkbook.from_filelike(file) as workbook:
            sheets = [
                workbook.get_sheet_by_name(sheet.name, load_merged_cells=False)
                for sheet in workbook.sheets_metadata
                if sheet.visible == SheetVisibleEnum.Visible and surveys[sheet.name].area
            ]
    return [
        Grid(partial(_rows, sheet, surveys[sheet.name]), "utf-8", sheet.name) for sheet in sheets
    ]


def _check_unpacked_size(archive: ZipFile) -> None:
    """By unpacking it: calamine reads on past the size that an archive claims for a part."""
    room = limits.MAX_WORKBOOK_UNPACKED_BYTES
    names = [part_name(name) for name in archive.namelist()]
    if len(set(names)) < len(names) or {"content.xml", "xl/workbook.bin"} & set(names):
        raise BadZipFile("calamine might read other parts than those that are surveyed")
    for part in archive.infolist():
        part.file_size = sys.maxsize
        with archive.open(part) as content:
            while block := content.read(limits.MIB):
                if (room := room - len(block)) < 0:
                    limit = limits.MAX_WORKBOOK_UNPACKED_BYTES // limits.MIB
                    raise too_large(f"The workbook unpacks to over {limit} MiB. Save it as CSV.")


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except _DAMAGE + _MISSING_OR_ODD_PART as error:
        raise unreadable(
            "The file is a damaged workbook or another kind of zip archive. Save it as xlsx or CSV."
        ) from error


def _rows(sheet: CalamineSheet, survey: SheetSurvey) -> GridRows:
    if sheet.start is None:
        return
    first_column = sheet.start[1] + 1  # calamine keeps empty rows above, but no columns to the left
    rows: Iterator[Sequence[object]] = sheet.iter_rows(preserve_errors=True)
    for number, values in enumerate(rows, 1):
        cells = [
            _text(value, survey.padding.get((number, column), 0))
            for column, value in enumerate(values, first_column)
        ]
        yield number, cells


def _text(value: object, digits_shown: int) -> str:
    match value:
        case str():
            return value
        case bool():
            return str(value).lower()
        case int() | float() if abs(value) >= _EXACT_BELOW:
            return f"{value:.14E}"  # in this form, no barcode or ISBN is taken from it
        case int() | float() if value % 1 == 0:
            return str(int(value)).zfill(digits_shown)
        case date():
            return value.isoformat()
        case CellError():
            return value.value
        case _:
            return str(value)
