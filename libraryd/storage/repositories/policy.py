"""The policy is only sent and parsed when it has changed.

A change does not even ask: it decides on the policy that this process saw last, and its write
fails if that is no longer the one in force.
"""

from dataclasses import asdict, dataclass
from uuid import uuid4

from sqlalchemy import cast, func, select, update
from sqlalchemy.dialects.postgresql import JSONB, insert

from libraryd.domain.policy import Policy
from libraryd.storage.query import (
    Expression,
    Facts,
    Query,
    Statement,
    as_json,
    constant,
    record,
    scalar,
    string,
)
from libraryd.storage.session import Repository, Session
from libraryd.storage.tables import currency_decimals, policy


@dataclass(frozen=True, slots=True)
class StoredPolicy:
    revision: str
    document: Policy


@dataclass(slots=True)
class PolicyMemo:
    latest: StoredPolicy | None = None


def _decimals_of(currency: Expression) -> Expression:
    listed = select(currency_decimals.c.decimals).where(currency_decimals.c.currency == currency)
    return func.coalesce(scalar(listed, currency_decimals), 2)


OWN_DECIMALS = _decimals_of(policy.c.document.op("->>")(constant("currency")))
_DOCUMENT = policy.c.document.op("||")(
    func.jsonb_build_object(constant("currency_decimals"), OWN_DECIMALS)
)
_NEWER = Facts(
    "read policy",
    StoredPolicy,
    select(record(StoredPolicy, policy, document=_DOCUMENT)).where(
        policy.c.id == 1, policy.c.revision != string("known")
    ),
)
_DECIMALS = Facts("currency decimals", int, select(_decimals_of(string("code"))))
_VALUES = {"revision": string("new_revision"), "document": cast(string("new_document"), JSONB)}
_CREATE = Statement(
    "create policy", insert(policy).values(id=1, **_VALUES).on_conflict_do_nothing()
)
_REPLACE = Statement("replace policy", update(policy).values(**_VALUES))
_LIBRARY_ID = Query("library id", str, select(func.to_json(policy.c.library_id)))


class PolicyRepository(Repository):
    def __init__(self, session: Session, memo: PolicyMemo, trusts_memo: bool) -> None:
        super().__init__(session)
        self._memo = memo
        self._known = memo.latest if trusts_memo else None

    async def current(self) -> Policy:
        if not self._known:
            seen = self._memo.latest
            newer = await self._session.first(_NEWER, known=seen.revision if seen else "")
            self._known = self._memo.latest = newer or seen
            assert self._known, "the policy is created when the library is opened"
        self._changes.policies.add(self._known.revision)
        return self._known.document

    async def decimals_of(self, currency: str) -> int:
        return await self._session.one(_DECIMALS, code=currency)

    async def create_if_missing(self, first: Policy) -> None:
        await self._session.run(_CREATE, **_values(first))

    async def library_id(self) -> str | None:
        """None until the policy is created."""
        return await self._session.first(_LIBRARY_ID)

    def save(self, changed: Policy) -> None:
        self._changes.then(_REPLACE, {}, **_values(changed))
        self._memo.latest = None


def _values(document: Policy) -> dict[str, str]:
    stored = asdict(document)
    del stored["currency_decimals"]
    # Random, not counted: a restored backup must never look like the policy that it replaced.
    return {"new_revision": uuid4().hex, "new_document": as_json(stored)}
