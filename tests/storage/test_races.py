"""Another change commits between a use case's reading and its writing."""

from contextlib import contextmanager
from functools import partial
from unittest.mock import patch

from libraryd.storage.repositories.holds import HoldRepository
from libraryd.storage.repositories.ledger import LedgerRepository
from libraryd.storage.repositories.members import MemberRepository
from tests.support.databases import sql
from tests.support.lending import listed, mark, owes, stock, upload


@contextmanager
def overtaken(repository, method, *rivals):
    """Each time that `method` has returned, the next rival runs."""
    original, rivals = getattr(repository, method), [*reversed(rivals)]

    async def then_rival(*arguments):
        result = await original(*arguments)
        if rivals:
            await rivals.pop()()
        return result

    with patch.object(repository, method, then_rival):
        yield
    assert not rivals


async def test_a_fine_that_gets_in_first_fixes_the_currency(desk):
    await stock(desk, "A", "1")
    await desk.lend("A", "1")
    with overtaken(LedgerRepository, "in_use", lambda: mark(desk, "1", "lost")):
        assert await desk.refusal("PATCH", "/v1/policy", currency="JPY") == (409, "currency_fixed")


async def test_a_fee_is_that_of_the_currency_that_got_in_first(desk):
    await stock(desk, "A", "1")
    await desk.lend("A", "1")
    to_yen = lambda: desk.set_policy(currency="JPY", lost_fee=300)  # noqa: E731
    with overtaken(LedgerRepository, "next_ids", to_yen):
        await mark(desk, "1", "lost")
    assert await owes(desk, "A") == (300, 0)


async def test_a_copy_that_turns_up_does_not_link_its_loan_again(desk, clock):
    await stock(desk, "A", "1")
    await desk.set_policy(history_days=1, lost_fee=0)
    await desk.lend("A", "1")
    await mark(desk, "1", "lost")
    clock.advance(days=5)
    with overtaken(LedgerRepository, "whole", desk.app.scanner.scan):
        await desk.take_back("1")
    assert await listed(desk, "/v1/loans", "member_id") == [None]
    assert await listed(desk, "/v1/members/1/history", "action") == ["member_added"]


async def test_a_refusal_is_not_given_on_facts_that_have_moved(desk):
    book = await stock(desk, "A", "1")
    hold = await desk.place_hold("A", book)
    cancel = lambda: desk.send_ok("DELETE", f"/v1/holds/{hold['id']}")  # noqa: E731
    with overtaken(HoldRepository, "title", cancel):
        assert (await desk.place_hold("A", book))["position"] == 1


async def test_a_change_may_lose_one_card_after_another(desk, database_url):
    async def take(card):
        sql(
            database_url,
            "INSERT INTO members (card, blocked, fingerprint) VALUES (%s, false, 0)",
            card,
        )

    with overtaken(MemberRepository, "taken", partial(take, "A"), partial(take, "B")):
        assert (await upload(desk, "members", "name,card\nAnn,A\nBob,B\nCy,C"))["created"] == 1
