"""Search for books and members, best match first.

Scoring every match of "the" would read half the catalogue. Matches come in tiers instead,
each read from an index and only as far as the page needs:

1. the exact barcode, ISBN or card
2. the title or name begins with the query's words
3. it has all the words, in any order
4. the title or name begins with the query's letters
5. it has a word that begins with each of the query's words
"""

import hashlib
from collections.abc import Iterable
from typing import NamedTuple

import orjson
from sqlalchemy import Table, cast, func
from sqlalchemy.dialects.postgresql import TSQUERY

from libraryd.domain import words as folding
from libraryd.storage.finding import Tier
from libraryd.storage.query import Expression, string

# Beginnings up to this length are stored as words of their own. Expanding "s" to every word
# that starts with it would read a large part of the index.
SHORT = 2


class Lookup(NamedTuple):
    """The columns that find a row: by search, and by all its fields together."""

    sort_key: str
    words: str
    fingerprint: int


def lookup_of(name: str, words: Iterable[str], *others: object) -> Lookup:
    lexemes = set(words)
    lexemes.update([word[:length] + "*" for length in range(1, SHORT + 1) for word in lexemes])
    return Lookup(folding.sort_key(name), " ".join(lexemes), fingerprint(name, *others))


def fingerprint(*values: object) -> int:
    return int.from_bytes(
        hashlib.blake2b(orjson.dumps(values), digest_size=8).digest(), signed=True
    )


def search_values(query: str) -> dict[str, object]:
    words = list(dict.fromkeys(folding.words(query)))
    # Expanding a beginning is costly, so the index is asked about the longest word, which is
    # likely to be the rarest, and about the first letters of one more.
    longest = sorted(words, key=len, reverse=True)
    telling = longest[:1] + [word[:SHORT] for word in longest[1:2]]
    article, start = folding.article_and_rest(query)
    return {
        "code": query,
        "whole_words": _all_of(f"'{word}'" for word in words),
        "beginnings": _all_of(map(_beginning, words)),
        "candidates": _all_of(map(_beginning, telling)),
        "article": article,
        "start": start,
        "past_start_word": f"{start}!",  # "!" comes right after the space
        "past_start": f"{start}\U0010ffff" if start else "",
    }


def _beginning(word: str) -> str:
    return f"'{word}*'" if len(word) <= SHORT else f"'{word}':*"


def _all_of(terms: Iterable[str]) -> str:
    return " & ".join(terms) or "'!'"  # which nothing has


def tiers(table: Table, exact: Expression) -> list[Tier]:
    by_id, by_name = [table.c.id], [table.c.sort_key, table.c.id]

    def has(parameter: str) -> Expression:
        return table.c.words.bool_op("@@")(cast(string(parameter), TSQUERY))

    def check(parameter: str) -> Expression:
        """The same as `has`, in a form that the index is not asked about."""
        return func.ts_match_vq(table.c.words, cast(string(parameter), TSQUERY))

    def begins(end: str) -> Expression:
        key, start = table.c.sort_key, string("start")
        # "the odyssey" should find Odyssey, but "les mis" not The Misanthrope.
        article_fits = string("article").is_(None) | check("article") | (key == start)
        return (key >= start) & (key < string(end)) & article_fits

    return [
        (exact, by_id),
        (begins("past_start_word"), by_name),
        (has("whole_words"), by_id),
        (begins("past_start"), by_name),
        (has("candidates") & check("beginnings"), by_id),
    ]
