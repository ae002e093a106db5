import os
from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any
from zoneinfo import ZoneInfo

import tzlocal

from libraryd.domain.editing import check_etag
from libraryd.domain.keys import Caller
from libraryd.domain.policy import Policy, amend, timezone
from libraryd.runtime.lifecycle import StartError
from libraryd.services.service import Service
from libraryd.storage.transactions import Transactions
from libraryd.storage.unit_of_work import UnitOfWork


class PolicyService(Service):
    async def get(self, caller: Caller) -> Policy:
        return await self.transactions.read(caller).policy.current()

    async def amend(self, caller: Caller, changes: Mapping[str, Any]) -> Policy:
        async def decide(work: UnitOfWork) -> Policy:
            await work.one_at_a_time("policy")
            old = await work.policy.current()
            check_etag(caller.if_match, old)
            new = amend(old, changes, ledger_in_use=await work.ledger.in_use())
            work.policy.save(new)
            work.record("policy_changed")
            if new.currency == old.currency:
                return new
            work.ledger.insist_unused()
            return replace(new, currency_decimals=await work.policy.decimals_of(new.currency))

        return await self.transactions.change(caller, decide)


async def found_library(transactions: Transactions) -> str:
    """Gives a new database its first policy. Returns the id that tells this library from others."""
    work = transactions.upkeep()
    while not (library_id := await work.policy.library_id()):
        await work.policy.create_if_missing(Policy(timezone=_machine_timezone()))
    return library_id


def _machine_timezone() -> str:
    """tzlocal passes over any name that Windows does not know, so TZ's own comes first."""
    name = os.getenv("TZ", "").removeprefix(":")
    try:
        if name and not name.startswith("/"):
            return timezone(name)
        tzlocal.reload_localzone()
        guess, now = timezone(tzlocal.get_localzone_name() or "UTC"), datetime.now(UTC)
        if now.astimezone(ZoneInfo(guess)).utcoffset() == now.astimezone().utcoffset():
            return guess
    except (LookupError, ValueError):
        pass
    fault = f"{name} is not one" if name else "this machine's has no name"
    raise StartError(f"TZ must name the library's time zone, such as Europe/Paris: {fault}")
