"""Amounts are integers in minor units, and only become decimals to be read."""

from dataclasses import dataclass
from decimal import Decimal

from babel.numbers import is_currency


def currency(code: str) -> str:
    code = code.strip().upper()
    if not is_currency(code):
        raise ValueError("must be an ISO 4217 code, such as USD or EUR")
    return code


@dataclass(frozen=True, slots=True)
class Currency:
    code: str
    decimals: int

    def in_words(self, amount: int) -> str:
        return f"{Decimal(amount).scaleb(-self.decimals)} {self.code}"
