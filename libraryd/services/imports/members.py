"""A row is matched by its card, or else by all its fields together."""

from collections.abc import Iterator, Sequence
from typing import BinaryIO

from libraryd.domain.fields import generated_code
from libraryd.domain.members import Member
from libraryd.domain.transfer import Outcome
from libraryd.formats.reading import read_members
from libraryd.formats.rows import MemberRow, ReadOptions, RejectedRow
from libraryd.services.imports.importer import Importer
from libraryd.services.members import add_member
from libraryd.storage.repositories.members import MemberRepository
from libraryd.storage.unit_of_work import UnitOfWork


class MemberImporter(Importer[MemberRow]):
    def read(self, file: BinaryIO, options: ReadOptions) -> Iterator[MemberRow | RejectedRow]:
        return read_members(file, options)

    async def take(self, rows: Sequence[MemberRow]) -> list[Outcome | RejectedRow]:
        keys = [
            MemberRepository.fingerprint(row.name, row.email, row.category, row.expires_on)
            for row in rows
        ]
        within_file = [self._match_in_file(row, key) for row, key in zip(rows, keys, strict=True)]
        firsts = [(r, k) for r, k, seen in zip(rows, keys, within_file, strict=True) if not seen]
        decided = iter(await self._apply(lambda work: self._add_unknown(work, firsts)))
        return [seen or next(decided) for seen in within_file]

    def _match_in_file(self, row: MemberRow, key: int) -> Outcome | RejectedRow | None:
        is_first = self._claim([row.card], key) if row.card else key not in self._seen
        if is_first is None:
            return RejectedRow(row.row, "An earlier row gave this card to someone else.")
        self._seen[key] = 1
        return None if is_first else "matched" if row.card else "matched_row"

    async def _add_unknown(
        self, work: UnitOfWork, rows: Sequence[tuple[MemberRow, int]]
    ) -> list[Outcome]:
        await work.one_at_a_time("import")
        taken = await work.members.taken([row.card for row, _ in rows if row.card])
        known = await work.members.known([key for row, key in rows if not row.card])

        def outcome(row: MemberRow, key: int) -> Outcome:
            if row.card in taken:
                return "matched" if taken[row.card] == key else "matched_other"
            return "matched" if not row.card and key in known else "created"

        outcomes = [outcome(row, key) for row, key in rows]
        new = [row for (row, _), each in zip(rows, outcomes, strict=True) if each == "created"]
        if not self._dry_run:
            for member_id, row in zip(await work.members.next_ids(len(new)), new, strict=True):
                card = row.card or generated_code("M")
                details = (row.email, row.category, row.expires_on, row.blocked)
                add_member(work, Member(member_id, row.name, card, *details))
        return outcomes
