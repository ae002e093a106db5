"""Search for books and members, best match first.

Scoring every match of "the" would read half the catalogue. Matches come in tiers instead,
each read from an index and only as far as the page needs:

1. the exact barcode, ISBN, card or email address
2. the title or name begins with the query's words
3. it has all the words, in any order
4. the title or name begins with the query's letters
5. it has a word that begins with each of the query's words
"""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from sqlalchemy import Column, Table, cast, text
from sqlalchemy.dialects.postgresql import TSQUERY

from libraryd.domain import words as folding
from libraryd.storage.finding import Search, Tier
from libraryd.storage.lookup import SHORT
from libraryd.storage.query import Expression, Query, string
from libraryd.storage.session import Session
from libraryd.storage.spelling import stored_spelling

MOST_WORDS = 32  # further ones would add only cost
_MOST_WORDS_TO_RESPACE = 4

_COMMON_WORDS = Query(
    "common words",
    dict[str, float],
    text("""
        SELECT coalesce(json_object_agg(word, share), '{}')
        FROM pg_stats,
            unnest(most_common_elems::text::text[], most_common_elem_freqs) e(word, share)
        WHERE schemaname = current_schema AND tablename = :table AND attname = 'words'
            AND share > 0.002 AND word NOT LIKE '%*'
    """),
)


def tiers(table: Table, exact: Expression) -> list[Tier]:
    by_id, by_name = [table.c.id], [table.c.sort_key, table.c.id]

    def has(parameter: str) -> Expression:
        return table.c.words.bool_op("@@")(cast(string(parameter), TSQUERY))

    def check(parameter: str) -> Expression:
        """The same as `has`, if it is given, in a form that the index is not asked about."""
        return string(parameter).is_(None) | has(parameter).is_(True)

    def begins(end: str) -> Expression:
        key, start = table.c.sort_key, string("start")
        # "the odyssey" should find Odyssey, but "les mis" not The Misanthrope.
        return (key >= start) & (key < string(end)) & (check("article") | (key == start))

    return [
        Tier("code", exact, by_id),
        Tier("past_start_word", begins("past_start_word") & check("signs"), by_name),
        Tier("whole_words", has("whole_words") & check("signs"), by_id),
        Tier("past_start", begins("past_start"), by_name),
        Tier("candidates", has("candidates") & check("beginnings"), by_id),
    ]


async def searches(
    session: Session, table: Table, codes: Column[Any], query: str, **others: object
) -> list[Search]:
    """The tiers' parameters for the query as typed, and then for its words spaced otherwise."""
    words = list(dict.fromkeys(folding.words(query)))[:MOST_WORDS]
    signed = folding.signed_words(query)[:MOST_WORDS]
    article, start = folding.article_and_rest(query)
    common = await session.one(_COMMON_WORDS, table=table.name) if words[1:] else {}
    may_be_code = " " not in query and any(map(str.isdigit, query))
    as_typed = {
        "code": (may_be_code and await stored_spelling(session, codes, query)) or query,
        "whole_words": _all_of(_term(word, _whole) for word in words + signed),
        "signs": _signs(words, signed),
        "article": article,
        "start": start,
        "past_start_word": f"{start}!" if start else None,  # "!" comes right after the space
        "past_start": f"{start}\U0010ffff" if start and not signed else None,
        **_beginnings(words, {word.rstrip("+#") for word in signed}, common),
        **others,
    }
    if len(words) > _MOST_WORDS_TO_RESPACE:
        return [as_typed]
    return [as_typed, dict.fromkeys(as_typed) | {"whole_words": _respaced(words)}]


def _beginnings(words: list[str], finished: set[str], common: Mapping[str, float]) -> Search:
    """The index reads every row of a beginning that it expands, so it expands only the rarest.

    Of the other words it is asked for the first letters, and each row that it gives is checked.
    """

    def share(start: str) -> tuple[float, int]:
        return sum(each for word, each in common.items() if word.startswith(start)), -len(start)

    unfinished = sorted((word for word in words if word not in finished), key=share)
    rarest, others = unfinished[:1], unfinished[1:]
    candidates = [
        *(_term(word, _whole) for word in words if word in finished),
        *(_term(word, _beginning) for word in rarest),
        *(_term(word, lambda form: _beginning(form[:SHORT])) for word in others),
    ]
    return {
        "candidates": _all_of(candidates),
        "beginnings": _all_of(_term(word, _beginning) for word in others if len(word) > SHORT),
    }


def _signs(words: list[str], signed: list[str]) -> str | None:
    """To the better tiers, C, C++ and C# are different words."""
    letters = (word for word in words if len(word) == 1 and word.isascii())
    unwanted = (f"!{_whole(letter + sign)}" for letter in letters for sign in ("+", "++", "#"))
    return _all_of(map(_whole, signed) if signed else unwanted)


def _respaced(words: list[str]) -> str | None:
    """Each word may be joined to a neighbour, as in "data base", or be two: "harrypotter"."""

    def spacings(n: int, word: str) -> Iterable[str]:
        yield _whole(word)
        yield from (
            _whole("".join(words[i : i + 2])) for i in (n - 1, n) if 0 <= i < len(words) - 1
        )
        for cut in range(SHORT, len(word) - SHORT + 1):
            yield f"{_whole(word[:cut])} & {_whole(word[cut:])}"

    return _all_of(_any_of(spacings(n, word)) for n, word in enumerate(words))


def _term(word: str, match: Callable[[str], str]) -> str:
    return _any_of(map(match, folding.forms(word)))


def _whole(word: str) -> str:
    return f"'{word}'"


def _beginning(word: str) -> str:
    return f"'{word}*'" if len(word) <= SHORT else f"'{word}':*"


def _any_of(terms: Iterable[str]) -> str:
    return f"({' | '.join(terms)})"


def _all_of(terms: Iterable[str]) -> str | None:
    return " & ".join(dict.fromkeys(terms)) or None
