"""The ledger's allocation, looking through everything at each step, to check the real one."""

from collections import Counter


class NaiveAllocation:
    """Entries are known by id. As in the ledger, a charge is positive and a settlement negative."""

    def __init__(self) -> None:
        self._open: dict[int, int] = {}  # what is still owed on a charge, or left of a settlement
        self._covered: Counter[tuple[int, int]] = Counter()  # by charge and settlement
        self._waivers: set[int] = set()
        self._unspent: set[int] = set()  # the open entries that are settlements

    @property
    def idle_waivers(self) -> dict[int, int]:
        """The part of each waiver whose charge has been taken back."""
        return {key: -left for key, left in self._open.items() if key in self._waivers}

    def enter(self, entry_id: int, amount: int, *, is_waiver: bool) -> None:
        self._add(entry_id, amount)
        if is_waiver:  # spent once only: unlike money, it never moves on to another charge
            self._waivers.add(entry_id)
            self._spend(entry_id)
        self._spend_credit()

    def correct(self, entry_id: int, amount: int) -> None:
        """What is still open goes first, then what was waived, and last what was paid."""
        pairs = [pair for pair in self._covered if entry_id in pair]
        for pair in sorted(pairs, key=lambda pair: pair[1] not in self._waivers):
            short = max(0, abs(amount) - abs(self._open.get(entry_id, 0)))
            self._cover(*pair, -min(short, self._covered[pair]))
        self._add(entry_id, amount)
        self._spend_credit()

    def _spend_credit(self) -> None:
        for entry_id in sorted(self._unspent - self._waivers):
            self._spend(entry_id)

    def _spend(self, settlement_id: int) -> None:
        """On a charge of exactly its amount, or else on the oldest."""
        left = -self._open[settlement_id]
        charges = [(owed != left, key, owed) for key, owed in self._open.items() if owed > 0]
        for _, charge_id, owed in sorted(charges):
            if part := min(left, owed):
                self._cover(charge_id, settlement_id, part)
                left -= part

    def _cover(self, charge_id: int, settlement_id: int, amount: int) -> None:
        self._covered[charge_id, settlement_id] += amount
        self._add(charge_id, -amount)
        self._add(settlement_id, amount)

    def _add(self, entry_id: int, amount: int) -> None:
        if total := self._open.pop(entry_id, 0) + amount:
            self._open[entry_id] = total
        if total < 0:
            self._unspent.add(entry_id)
        else:
            self._unspent.discard(entry_id)
