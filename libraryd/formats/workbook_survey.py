"""What calamine does not tell of a sheet.

Its size must be known before it is loaded: one stray cell in the far corner, or one long text
shared by many cells, would take gigabytes. And a barcode that shows as 000042 may be the number
42 in the format 000000.
"""

import posixpath
import re
from array import array
from collections.abc import Callable, Sequence
from functools import lru_cache
from zipfile import ZipFile

from libraryd.formats import limits
from libraryd.formats.refusals import too_large
from libraryd.formats.safe_xml import Visit, local_name, new_parser

_ZERO_PADDED = re.compile(r"(0{2,64})(;.*)?")


class SheetSurvey:
    def __init__(self, digits_by_style: dict[str, int], shared_sizes: Sequence[int]) -> None:
        self.padding: dict[tuple[int, int], int] = {}  # (row, column), from 1 -> digits shown
        self._digits_by_style = digits_by_style
        self._shared_sizes = shared_sizes
        self._row = self._column = self._last_row = self._last_column = 0
        self._style = ""
        self._is_shared, self._value = False, ""
        self.text_bytes = 0

    @property
    def area(self) -> int:
        return self._last_row * self._last_column

    def visit(self, element: str, attributes: dict[str, str]) -> None:
        # A row or a cell that gives no position follows the one before it.
        if element == "row":
            self._row, self._column = int(attributes.get("r", self._row + 1)), 0
        elif element == "c":
            self._is_shared = attributes.get("t") == "s"
            self._style = attributes.get("s", "0")
            if position := attributes.get("r"):
                letters = position.rstrip("0123456789")
                self._row, self._column = int(position[len(letters) :]), _column_number(letters)
            else:
                self._column += 1
        elif element in ("v", "is"):
            self._value = ""
            self._last_row = max(self._last_row, self._row)
            self._last_column = max(self._last_column, self._column)
            if digits := self._digits_by_style.get(self._style):
                self.padding[self._row, self._column] = digits

    def text(self, text: str) -> None:
        self._value = (self._value + text.strip())[:20]

    def leave(self, element: str) -> None:
        if element == "v" and self._is_shared:
            # calamine takes an index that is no number for the first.
            index = int(self._value) if self._value.isdecimal() else 0
            self.text_bytes += sum(self._shared_sizes[index : index + 1])
            _check_text(self.text_bytes)


def survey_sheets(archive: ZipFile) -> dict[str, SheetSurvey]:
    """Refuses a workbook that is too large to load."""
    digits_by_style, shared_sizes = _padded_styles(archive), _shared_sizes(archive)
    surveys = {}
    for name, part in _sheet_parts(archive).items():
        survey = surveys[name] = SheetSurvey(digits_by_style, shared_sizes)
        _walk(archive, part, survey.visit, survey.text, survey.leave)
        _check_text(sum(each.text_bytes for each in surveys.values()))
        if sum(each.area for each in surveys.values()) > limits.MAX_WORKBOOK_CELLS:
            raise too_large(
                f"The workbook spans over {limits.MAX_WORKBOOK_CELLS:,} cells. "
                "Delete any stray cell far from the table, or save it as CSV."
            )
    return surveys


def part_name(name: str) -> str:
    """As calamine compares them."""
    return name.replace("\\", "/").lower()


def _check_text(size: int) -> None:
    if size > limits.MAX_WORKBOOK_TEXT_BYTES:
        limit = limits.MAX_WORKBOOK_TEXT_BYTES // limits.MIB
        raise too_large(f"The workbook's cells hold over {limit} MiB of text. Save it as CSV.")


def _shared_sizes(archive: ZipFile) -> Sequence[int]:
    sizes = array("L")

    def visit(element: str, _attributes: dict[str, str]) -> None:
        if element == "si":
            sizes.append(0)
        if len(sizes) > limits.MAX_WORKBOOK_CELLS:
            raise ValueError("more texts than cells")

    def text(text: str) -> None:
        if sizes:
            sizes[-1] += len(text.encode())

    for part in archive.namelist():
        if part_name(part) == "xl/sharedstrings.xml":
            _walk(archive, part, visit, text)
    return sizes


def _sheet_parts(archive: ZipFile) -> dict[str, str]:
    targets: dict[str, str] = {}
    parts: dict[str, str] = {}

    def visit(element: str, attributes: dict[str, str]) -> None:
        if element == "Relationship":
            targets[attributes["Id"]] = posixpath.join("xl", attributes["Target"]).lstrip("/")
        elif element == "sheet":
            local = {local_name(name): value for name, value in attributes.items()}
            if local["name"] in parts or targets[local["id"]] in parts.values():
                raise ValueError("a sheet is listed twice")
            parts[local["name"]] = targets[local["id"]]
            if len(parts) > limits.MAX_WORKBOOK_SHEETS:
                raise too_large(f"The workbook has over {limits.MAX_WORKBOOK_SHEETS} sheets.")

    _walk(archive, "xl/_rels/workbook.xml.rels", visit)
    _walk(archive, "xl/workbook.xml", visit)
    return parts


def _padded_styles(archive: ZipFile) -> dict[str, int]:
    digits_by_format: dict[str, int] = {}
    format_of_style: list[str] = []

    def visit(element: str, attributes: dict[str, str]) -> None:
        if element == "numFmt" and (zeros := _ZERO_PADDED.fullmatch(attributes["formatCode"])):
            digits_by_format.setdefault(attributes["numFmtId"], len(zeros[1]))
        elif element == "cellXfs":
            format_of_style.clear()  # the xf elements so far were named styles, not cells' styles
        elif element == "xf":
            format_of_style.append(attributes.get("numFmtId", "0"))

    if "xl/styles.xml" in archive.namelist():
        _walk(archive, "xl/styles.xml", visit)
    return {str(style): digits_by_format.get(id_, 0) for style, id_ in enumerate(format_of_style)}


def _walk(
    archive: ZipFile,
    part: str,
    visit: Visit,
    text: Callable[[str], None] | None = None,
    leave: Callable[[str], None] | None = None,
) -> None:
    parser = new_parser(visit, leave)
    parser.CharacterDataHandler = text
    with archive.open(part) as xml:
        parser.ParseFile(xml)


@lru_cache(maxsize=1024)
def _column_number(letters: str) -> int:
    if not re.fullmatch("[A-Za-z]{1,3}", letters):
        raise ValueError("not the name of a column")
    number = 0
    for letter in letters.upper():
        number = number * 26 + ord(letter) - ord("A") + 1
    return number
