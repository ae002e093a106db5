"""The days that a report is about."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta

from libraryd.domain.errors import Invalid
from libraryd.domain.policy import Policy, Today


@dataclass(frozen=True, slots=True)
class Period:
    first: date
    last: date

    def __post_init__(self) -> None:
        if self.last < self.first:
            raise Invalid("through", "must not be before from")

    @property
    def days(self) -> list[date]:
        return [self.first + timedelta(n) for n in range((self.last - self.first).days + 1)]

    def bounds(self, policy: Policy) -> tuple[datetime, datetime]:
        """The moment at which it begins in the library, and the first one after it."""
        return Today(self.first, policy).midnight, Today(self.last + timedelta(1), policy).midnight
