"""PostgreSQL and Redis of our own, for a library that was given no database URL."""

from libraryd.cli.private.errors import PrivateServerError
from libraryd.cli.private.postgres import private_postgres
from libraryd.cli.private.postgres_cluster import has_private_library
from libraryd.cli.private.postgres_programs import postgres_program
from libraryd.cli.private.redis import private_redis

__all__ = [
    "PrivateServerError",
    "has_private_library",
    "postgres_program",
    "private_postgres",
    "private_redis",
]
