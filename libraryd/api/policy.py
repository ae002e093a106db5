from typing import Annotated

from pydantic import AfterValidator, Field
from typing_extensions import TypedDict

from libraryd.api.access import Admin, Reader
from libraryd.api.routing import library_router
from libraryd.api.values import CategoryName, Count, Day, Money, body
from libraryd.domain import money
from libraryd.domain.calendar import Weekday
from libraryd.domain.fields import MAX_COUNT
from libraryd.domain.policy import Policy, timezone

router = library_router("Policy")


@body
class Terms(TypedDict, total=False):
    """What a category of member may override."""

    loan_days: Count
    max_loans: Count
    max_renewals: Count
    fine_per_day: Money
    grace_days: Count
    fine_cap: Money | None
    max_balance: Money
    lost_fee: Money


@body
class PolicyChanges(Terms, total=False):
    timezone: Annotated[str, AfterValidator(timezone), Field(examples=["Europe/Paris"])]
    currency: Annotated[str, AfterValidator(money.currency), Field(examples=["EUR"])]
    hold_pickup_days: Count
    history_days: Count | None
    closed_weekdays: Annotated[list[Weekday], Field(max_length=MAX_COUNT)]
    closed_dates: Annotated[list[Day], Field(max_length=MAX_COUNT)]
    categories: Annotated[dict[CategoryName, Terms], Field(max_length=MAX_COUNT)]


@router.get("/v1/policy")
async def get_policy(call: Reader) -> Policy:
    return await call.library.policy.get(call.caller)


@router.patch("/v1/policy")
async def amend_policy(call: Admin, changes: PolicyChanges) -> Policy:
    """Each field given replaces the old one whole, lists and `categories` too."""
    return await call.library.policy.amend(call.caller, changes)
