"""MARCXML to records."""

from collections.abc import Iterator
from typing import BinaryIO
from xml.parsers.expat import ExpatError

from pymarc import Field, Indicators, Leader, Record, Subfield

from libraryd.formats import limits
from libraryd.formats.refusals import check_row_count, row_too_large, unreadable
from libraryd.formats.safe_xml import new_parser

_BLOCK_BYTES = 64 * 1024
_LEADER_LENGTH = 24


def records(file: BinaryIO) -> Iterator[tuple[int, Record, str]]:
    """Parses the whole file once first, so that a fault near its end refuses it."""
    for number, _ in enumerate(_parsed(file), 1):
        check_row_count(number)
    for number, (record, encoding) in enumerate(_parsed(file), 1):
        yield number, record, encoding


class _Builder:
    """Unlike pymarc's XML handler, it takes a record with a short leader or a missing attribute."""

    def __init__(self) -> None:
        self.finished: list[Record] = []
        self.has_marc = False
        self.encoding = "utf-8"
        self.text: list[str] = []
        self._record = Record()
        self._attributes: dict[str, str] = {}
        self._subfields: list[Subfield] = []
        self._has_content = False

    def declare(self, _version: str, encoding: str | None, _standalone: int) -> None:
        self.encoding = (encoding or self.encoding).lower()

    def start(self, element: str, attributes: dict[str, str]) -> None:
        self.text.clear()
        self._attributes = attributes
        self.has_marc = self.has_marc or element in ("collection", "datafield")
        if element == "datafield" and (tag := attributes.get("tag", "")).isascii():
            indicators = Indicators(attributes.get("ind1", " "), attributes.get("ind2", " "))
            self._record.fields.append(field := Field(tag, indicators))
            self._subfields, self._has_content = field.subfields, True

    def end(self, element: str) -> None:
        text = "".join(self.text)
        match element:
            case "subfield":
                self._subfields.append(Subfield(self._attributes.get("code", ""), text))
            case "controlfield" if (tag := self._attributes.get("tag", "")).isascii():
                self._record.fields.append(Field(tag, data=text))
            case "leader":
                self._record.leader = Leader(text.ljust(_LEADER_LENGTH)[:_LEADER_LENGTH])
                self._has_content = True
            # OAI-PMH and SRU wrap each record in a "record" of their own, which has no fields.
            case "record" if self._has_content:
                self.finished.append(self._record)
                self._record, self._has_content = Record(), False


def _parsed(file: BinaryIO) -> Iterator[tuple[Record, str]]:
    builder, count, record_start = _Builder(), 0, 0
    parser = new_parser(builder.start, builder.end)
    parser.CharacterDataHandler, parser.XmlDeclHandler = builder.text.append, builder.declare
    file.seek(0)
    while True:
        block = file.read(_BLOCK_BYTES)
        try:
            parser.Parse(block, not block)
        except (ExpatError, LookupError, ValueError) as error:  # the last two: an unknown encoding
            raise unreadable(f"The file's XML cannot be read: {error}.") from None
        if builder.finished:
            count, record_start = count + len(builder.finished), file.tell()
        elif file.tell() - record_start > limits.MAX_ROW_SIZE:
            raise row_too_large(count + 1)
        yield from ((record, builder.encoding) for record in builder.finished)
        builder.finished.clear()
        if not block:
            break
    if not builder.has_marc:
        raise unreadable("The file is XML or HTML, but not MARCXML. Save it as xlsx or CSV.")
