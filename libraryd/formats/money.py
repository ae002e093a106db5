"""Amounts as people write them. Whether 1,234 is a thousand or one and a bit is never guessed."""

import re
from decimal import Decimal

from babel.numbers import is_currency

from libraryd.domain import fields
from libraryd.domain.money import Currency
from libraryd.formats.values import is_null, plain_number

_SYMBOL = r"(?:[A-Za-z]{0,3}[$£€¥₹₩₪₽₺元円]|[A-Z]{3}|kr\.?|zł|Kč|Ft|Fr\.?|R)"
_AMOUNT = re.compile(
    rf"(?P<before>[-(+]?)\s*(?P<prefix>{_SYMBOL})?\s*(?P<between>[-(]?)"
    r"(?P<number>[.,]?\d(?:[\d.,'’ ]{0,30}\d)?)"
    rf"\s*(?P<suffix>{_SYMBOL})?\s*(?P<after>[-)]?)"
)
_NUMBER = re.compile(
    r"(?P<whole>\d*|[1-9]\d{0,2}(?P<group>[.,'’ ])(?:\d{2,3}(?P=group))*\d{3})"
    r"(?:(?!(?P=group))[.,](?P<fraction>\d+))?"
)
_EITHER_WAY = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_FLOAT_NOISE = Decimal("0.000001")  # a spreadsheet's sum may read 0.30000000000000004


def amount(cell: str, currency: Currency) -> int | None:
    """In minor units."""
    text = plain_number(cell)
    if is_null(text):
        return None
    found = _AMOUNT.fullmatch(text)
    if not found or not (number := _NUMBER.fullmatch(found["number"])):
        raise ValueError("must be an amount, such as 4.50")
    for code in found["prefix"], found["suffix"]:
        if code and code != currency.code and is_currency(code):
            raise ValueError(f"is in {code}, and the library's currency is {currency.code}")
    whole, fraction = number["whole"], number["fraction"] or "0"
    if _EITHER_WAY.fullmatch(number[0]) and not (currency.decimals == 3 and "." in number[0]):
        if currency.decimals:
            raise ValueError("could be in thousands or have decimals; write it as 1234.00 or 1.23")
        whole, fraction = number[0], "0"
    exact = Decimal(f"0{''.join(filter(str.isdecimal, whole))}.{fraction}").scaleb(
        currency.decimals
    )
    if abs(exact - round(exact)) > _FLOAT_NOISE:
        raise ValueError(f"has more decimals than {currency.code} does")
    if exact > fields.MAX_MONEY:
        raise ValueError(f"must be at most {currency.in_words(fields.MAX_MONEY)}")
    is_negative = {found["before"], found["between"], found["after"]} & {"-", "("}
    return -round(exact) if is_negative else round(exact)


def price(cell: str, currency: Currency) -> int | None:
    if (value := amount(cell, currency)) and value < 0:
        raise ValueError("must not be below 0")
    return value
