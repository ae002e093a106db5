"""Bringing a library in, and taking it out."""

from dataclasses import dataclass, field
from typing import Literal

ImportKind = Literal["books", "members", "loans"]
ExportKind = Literal[ImportKind, "ledger"]
DateOrder = Literal["day-first", "month-first"]
Outcome = Literal["created", "matched", "matched_other", "matched_row", "matched_loan"]

MAX_WARNINGS = 10_000
_DOUBTFUL_MATCHES: dict[Outcome, str] = {
    "matched_other": "Its barcode or card is in the library with other details, which stay.",
    "matched_row": "It repeats an earlier row. If these are two people, give each a card.",
    "matched_loan": "It matches a loan, but only one of the two is returned. Nothing was changed.",
}


@dataclass(frozen=True, slots=True)
class RowProblem:
    row: int
    message: str
    rejected: bool = False  # else it is a warning


@dataclass(slots=True)
class ImportReport:
    """Counted in rows. `problems` names every rejected row, and the warnings on those kept."""

    created: int = 0
    matched: int = 0
    rejected: int = 0
    problems: list[RowProblem] = field(default_factory=list)
    unused_columns: list[str] = field(default_factory=list)

    def keep(self, row: int, outcome: Outcome, warnings: tuple[str, ...]) -> None:
        self.created += outcome == "created"
        self.matched += outcome != "created"
        if outcome in _DOUBTFUL_MATCHES:
            warnings = (*warnings, _DOUBTFUL_MATCHES[outcome])
        for warning in warnings:
            listed = len(self.problems) - self.rejected
            if listed < MAX_WARNINGS:
                self.problems.append(RowProblem(row, warning))
            elif listed == MAX_WARNINGS:
                self.problems.append(RowProblem(row, "Further warnings are not listed."))

    def reject(self, row: int, message: str) -> None:
        self.rejected += 1
        self.problems.append(RowProblem(row, message, rejected=True))
