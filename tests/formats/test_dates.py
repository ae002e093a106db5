from datetime import date

import pytest

from tests.formats.files import loans, refusal


def due_on(*cells):
    return "card;barcode;due\n" + "".join(f"1;2;{cell}\n" for cell in cells)


@pytest.mark.parametrize(
    "cell",
    [
        "2026-03-14",
        "2026/3/14",
        "20260314",
        "14.03.2026",
        "3/14/26 11:59 PM",
        "14-Mar-26",
        "March 14th, 2026",
        '="2026-03-14"',
    ],
)
def test_spellings(cell):
    assert loans(due_on(cell))[0].due_on == date(2026, 3, 14)


@pytest.mark.parametrize(
    ("proof", "meaning"), [("13/04/2026", date(2026, 4, 3)), ("04/13/2026", date(2026, 3, 4))]
)
def test_a_later_row_settles_the_order(proof, meaning):
    assert loans(due_on("03/04/2026", proof))[0].due_on == meaning


@pytest.mark.parametrize("other", ["2026-04-13", "31/02/2026"])
def test_an_order_that_nothing_settles_is_asked_for(other):
    error = refusal(due_on(other, "03/04/2026"), "loans")
    assert error.code == "dates_ambiguous"
    assert 'row 3, due "03/04/2026"' in error.message
    assert "--date-order" in error.message


def test_a_date_that_reads_the_same_both_ways_needs_no_order():
    assert loans(due_on("04/04/2026"))[0].due_on == date(2026, 4, 4)


def test_mixed_orders_are_refused_until_one_is_chosen():
    text = due_on("13/04/2026", "04/13/2026", "03/04/2026")
    assert refusal(text, "loans").code == "dates_ambiguous"
    wrong, _, settled = loans(text, date_order="month-first")
    assert wrong.message == "due is not a month-first date"
    assert settled.due_on == date(2026, 3, 4)


@pytest.mark.parametrize(
    ("cell", "cause"),
    [("26-03-14", "must be a date"), ("46095", "day number"), ("1800-01-01", "between")],
)
def test_a_bad_date_rejects_the_row(cell, cause):
    assert cause in loans(due_on(cell))[0].message
