import time

from libraryd.domain.errors import NotFound
from libraryd.domain.keys import ANONYMOUS, COMMAND_LINE, Key, Role, digest, new_secret
from libraryd.services.service import Service
from libraryd.storage.transactions import Transactions

TRUST_FOR = 3.0  # seconds, and so the longest that a revoked key goes on working


class KeyService(Service):
    def __init__(self, transactions: Transactions) -> None:
        super().__init__(transactions)
        self._trusted: dict[str, tuple[Key, float]] = {}  # real keys only, so it stays small

    async def authenticate(self, secret: str) -> Key | None:
        hashed, now = digest(secret), time.monotonic()
        if (known := self._trusted.get(hashed)) and now < known[1]:
            return known[0]
        if key := await self.transactions.read(ANONYMOUS).keys.live(hashed):
            self._trusted[hashed] = key, now + TRUST_FOR
        return key

    async def create(self, name: str, role: Role) -> str:
        """Returns the secret, which is stored only as a hash."""
        secret, work = new_secret(), self.transactions.upkeep()
        await work.keys.add(name, role, digest(secret), work.now)
        return secret

    async def all(self) -> list[Key]:
        return await self.transactions.read(COMMAND_LINE).keys.all()

    async def revoke(self, name: str) -> int:
        """Revokes every key of that name, and returns how many there were."""
        work = self.transactions.upkeep()
        if count := await work.keys.revoke(name, work.now):
            return count
        raise NotFound("key", "name")
