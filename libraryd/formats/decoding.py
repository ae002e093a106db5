"""Bytes to text."""

import codecs
import re
import unicodedata
from functools import partial
from itertools import filterfalse
from typing import BinaryIO

import chardet

from libraryd.formats.limits import MIB
from libraryd.formats.refusals import unreadable

# A short list is right far more often than a choice among every code page.
_DETECTED = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"),
    *(f"cp{number}" for number in range(1250, 1258)),
    *("gb18030", "cp932", "cp949", "mac-roman"),
)
_SMALL_FILE = 4096
_MOST_EXAMINED = 8 * MIB
_PLAIN_EXAMINED = 300  # enough to show the language, when only a name or two has an accent
_NO_BREAK_SPACE = re.compile("[\xa0\u2007\u202f]")

ENCODING_ADVICE = "Save it as UTF-8, or name its encoding (--encoding, such as cp1250)."


def known_encoding(name: str | None) -> str | None:
    """Python's own name for the encoding that the user gave, if any."""
    if not name:
        return None
    try:
        "a".encode(name)  # fails for the codecs that are not about text, such as hex
    except (LookupError, ValueError):
        raise unreadable(f'"{name}" is not a known encoding. Try utf-8 or cp1252.') from None
    return codecs.lookup(name).name


def detect_encoding(file: BinaryIO) -> str:
    telling = _telling_bytes(file)
    found = chardet.detect(
        telling, max_bytes=len(telling) + 1, include_encodings=_DETECTED, compat_names=False
    )["encoding"]
    if not found:
        raise unreadable(f"The file is not CSV, TSV, xlsx or MARC. Is it text? {ENCODING_ADVICE}")
    return found


def _telling_bytes(file: BinaryIO) -> bytes:
    """The lines with accents, however late: chardet weighs only the start of its input."""
    file.seek(0)
    if b"\0" in (head := file.read(MIB)):
        return head  # UTF-16, or not text: neither can be cut into lines as bytes
    if len(head) < _SMALL_FILE and not head.isascii():
        return head
    file.seek(0)
    telling = bytearray()
    for line in filterfalse(bytes.isascii, iter(partial(file.readline, MIB), b"")):
        if len(telling) < _MOST_EXAMINED:
            telling += line
    plain_lines = b"".join(line for line in head.splitlines(keepends=True) if line.isascii())
    return bytes(telling and telling + plain_lines[:_PLAIN_EXAMINED])


def tidy(text: str) -> str:
    """Text that looks the same becomes the same: one kind of space, one way to write é."""
    return text if text.isascii() else unicodedata.normalize("NFC", _NO_BREAK_SPACE.sub(" ", text))
