"""Where SQL repeats a rule of the domain, the two pick the same records."""

import random
from datetime import timedelta

from libraryd.domain.keys import COMMAND_LINE
from libraryd.domain.paging import PageRequest
from tests.support.lending import stock

ALL = PageRequest(500)
CARDS = "ABCDEFGH"


async def test_overdue_loans_and_lapsed_and_waiting_holds(desk, clock):
    chance = random.Random(1)
    books = [await stock(desk, " ".join(CARDS), "0 1"), await desk.add_book("2", "3")]
    await desk.set_policy(loan_days=2, hold_pickup_days=2, fine_per_day=0)
    seen = set()
    for _ in range(60):
        card, barcode = chance.choice(CARDS), chance.choice("0123")
        path, body = chance.choice(
            [
                ("loans", {"card": card, "barcode": barcode}),
                ("returns", {"barcode": barcode}),
                ("holds", {"card": card, "book_id": chance.choice(books)["id"]}),
            ]
        )
        assert (await desk.post(f"/v1/{path}", json=body)).status_code < 500
        clock.advance(hours=chance.randrange(12))

        work = desk.app.transactions.read(COMMAND_LINE)
        day = (await work.today()).date + timedelta(chance.randint(-2, 3))
        loans = [each.loan for each in (await work.loans.find(None, None, None, day, ALL)).items]
        overdue = (await work.loans.find(None, None, "overdue", day, ALL)).items
        assert {each.loan.id for each in overdue} == {n.id for n in loans if n.is_overdue(day)}
        holds = (await work.holds.find(None, None, None, ALL)).items
        lapsed = await work.holds.lapsed_ids(day)
        assert lapsed == [hold.id for hold in holds if hold.has_lapsed(day)]
        titles = (await work.holds.titles([book["id"] for book in books])).values()
        places = {h.id: n for title in titles for n, h in enumerate(title.waiting, 1)}
        assert {hold.id: hold.position for hold in holds if hold.position} == places
        seen |= {name for name, any_ in enumerate([overdue, lapsed, places]) if any_}
    assert len(seen) == 3
