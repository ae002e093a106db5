"""PostgreSQL and Redis of our own, for a library that was given no database URL."""

from libraryd.cli.private.postgres import has_private_library, postgres_program, private_postgres
from libraryd.cli.private.redis import private_redis
from libraryd.cli.private.server import PrivateServerError

__all__ = [
    "PrivateServerError",
    "has_private_library",
    "postgres_program",
    "private_postgres",
    "private_redis",
]
