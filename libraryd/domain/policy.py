"""The numbers that a library chooses for itself."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from datetime import UTC, date, datetime, time
from functools import cache, cached_property
from typing import Any
from zoneinfo import ZoneInfo, available_timezones

from libraryd.domain.calendar import WEEKDAYS, Calendar, Weekday
from libraryd.domain.errors import Invalid, Refused
from libraryd.domain.fines import FinePolicy
from libraryd.domain.money import Currency

Clock = Callable[[], datetime]

_known_timezones = cache(available_timezones)


def system_clock() -> datetime:
    return datetime.now(UTC)


def timezone(name: str) -> str:
    if name == "localtime" or name not in _known_timezones():
        raise ValueError("must be a time zone's name, such as Europe/Paris")
    return name


@dataclass(frozen=True, kw_only=True)
class Terms:
    """The part of the policy that a category of member may have its own values for."""

    loan_days: int = 14
    max_loans: int = 10
    max_renewals: int = 2
    fine_per_day: int = 25
    grace_days: int = 0
    fine_cap: int | None = 1000
    max_balance: int = 1000
    lost_fee: int = 2000

    @cached_property
    def fines(self) -> FinePolicy:
        return FinePolicy(self.fine_per_day, self.grace_days, self.fine_cap)


@dataclass(frozen=True, kw_only=True)
class Policy(Terms):
    timezone: str
    currency: str = "USD"
    currency_decimals: int = 2
    hold_pickup_days: int = 7
    closed_weekdays: tuple[Weekday, ...] = ()
    closed_dates: tuple[date, ...] = ()
    history_days: int | None = None
    categories: dict[str, dict[str, int | None]] = field(default_factory=dict)

    @cached_property
    def calendar(self) -> Calendar:
        return Calendar(self.closed_weekdays, self.closed_dates)

    @property
    def money(self) -> Currency:
        return Currency(self.currency, self.currency_decimals)

    def terms(self, category: str | None) -> Terms:
        """For one category of member, in any letter case."""
        return self._terms_by_category.get((category or "").casefold(), self)

    def due_date(self, start: date, category: str | None) -> date:
        return self.calendar.deadline(start, self.terms(category).loan_days)

    @cached_property
    def _terms_by_category(self) -> dict[str, Terms]:
        usual: Any = {each.name: getattr(self, each.name) for each in fields(Terms)}
        return {name.casefold(): Terms(**usual | own) for name, own in self.categories.items()}

    def at(self, moment: datetime) -> "Today":
        return Today(moment.astimezone(ZoneInfo(self.timezone)).date(), self)


@dataclass(frozen=True, slots=True)
class Today:
    """The library's own date and the policy in force: what every rule needs to know."""

    date: date
    policy: Policy

    @property
    def midnight(self) -> datetime:
        return datetime.combine(self.date, time.min, ZoneInfo(self.policy.timezone))


def amend(policy: Policy, changes: Mapping[str, Any], *, ledger_in_use: bool) -> Policy:
    amended = replace(policy, **changes)
    open_weekdays = set(WEEKDAYS) - set(amended.closed_weekdays)
    if not open_weekdays:
        raise Invalid("closed_weekdays", "must leave at least one day open", "always_closed")
    if len({name.casefold() for name in amended.categories}) < len(amended.categories):
        raise Invalid("categories", "must not hold two names that differ only in letter case")
    if ledger_in_use and amended.currency != policy.currency:
        raise Refused("currency_fixed", "The currency cannot change once money has been recorded.")
    return replace(
        amended,
        closed_weekdays=tuple(day for day in WEEKDAYS if day not in open_weekdays),
        closed_dates=tuple(sorted(set(amended.closed_dates))),
    )
