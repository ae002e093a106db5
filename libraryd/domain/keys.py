"""Who is asking."""

import hashlib
import secrets
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, get_args

Role = Literal["reader", "staff", "admin"]  # each may do all that those before it may
_RANKS = {role: rank for rank, role in enumerate(get_args(Role))}


@dataclass(frozen=True, slots=True)
class Key:
    id: int
    name: str
    role: Role
    created_at: datetime
    revoked_at: datetime | None

    def may_act_as(self, role: Role) -> bool:
        return _RANKS[self.role] >= _RANKS[role]


@dataclass(frozen=True, slots=True)
class Repeatable:
    """Names a request that may be sent again and must take effect only once."""

    key_id: int
    idempotency_key: str
    fingerprint: str


@dataclass(frozen=True, slots=True)
class Caller:
    name: str
    request: Repeatable | None = None
    if_match: frozenset[str] | None = None  # the ETags that the record must have one of


ANONYMOUS = Caller("")
COMMAND_LINE = Caller("command line")
SCANNER = Caller("scanner")


class AlreadyAnswered(Exception):
    """The request has taken effect before, and this was its answer, as JSON."""

    def __init__(self, body: str) -> None:
        super().__init__()
        self.body = body


def new_secret() -> str:
    return f"lib_{secrets.token_urlsafe(32)}"


def digest(secret: str) -> str:
    """A fast hash is enough: there is no guessing 256 random bits."""
    return hashlib.sha256(secret.encode()).hexdigest()
