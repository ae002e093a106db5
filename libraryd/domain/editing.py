"""Acting on what was shown: a change may name the state that its sender saw."""

import hashlib
from collections.abc import Collection, Mapping
from dataclasses import fields
from typing import Any

import orjson

from libraryd.domain.errors import ChangedMeanwhile

Expected = Mapping[str, object]


def etag(record_type: type, values: Mapping[str, Any]) -> str:
    """Of the record's own fields: a new loan does not make its member's form stale."""
    own = orjson.dumps([values[f.name] for f in fields(record_type)], option=orjson.OPT_SORT_KEYS)
    return f'"{hashlib.blake2b(own, digest_size=10).hexdigest()}"'


def check_etag(if_match: Collection[str] | None, record: Any) -> None:
    values = {field.name: getattr(record, field.name) for field in fields(record)}
    if if_match is not None and etag(type(record), values) not in if_match:
        raise ChangedMeanwhile


def check_expected(expected: Expected | None, **actual: object) -> None:
    if any(actual[name] != value for name, value in (expected or {}).items()):
        raise ChangedMeanwhile
