"""The reasons to refuse a whole file."""

from libraryd.domain.errors import Invalid
from libraryd.formats import limits


def unreadable(message: str) -> Invalid:
    return Invalid("file", message, code="file_unreadable")


def too_large(message: str) -> Invalid:
    return Invalid("file", message, code="file_too_large")


def dates_ambiguous(message: str) -> Invalid:
    return Invalid("file", message, code="dates_ambiguous")


def check_row_count(count: int, noun: str = "rows") -> None:
    if count > limits.MAX_ROWS:
        raise too_large(f"The file has more than {limits.MAX_ROWS:,} {noun}. Split it into parts.")


def row_too_large(number: int) -> Invalid:
    return too_large(f"Row {number} is larger than {limits.MAX_ROW_SIZE // limits.MIB} MiB.")
