"""The last release, from this repository's history, and the library that the first one wrote."""

import json
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from libraryd.cli.private import postgres_program
from tests.support.databases import sql

LAST_RELEASE = "101b78e"
LAST_SCHEMA = "0001"

ROOT = Path(__file__).parents[2]
LIBRARY = Path(__file__).with_name("library")
SAID = json.loads((LIBRARY / "answers.json").read_text())


@contextmanager
def last_release():
    """Gives its `libraryd` command, which runs on the dependencies that are installed now."""
    with tempfile.TemporaryDirectory() as folder:
        archive = ["git", "-C", ROOT, "archive", LAST_RELEASE, "libraryd", "migrations"]
        subprocess.run(["tar", "-xC", folder], input=subprocess.check_output(archive), check=True)
        yield ["env", f"PYTHONPATH={folder}", sys.executable, "-P", "-m", "libraryd"]


def load_library(url):
    """Exactly as it was written, with no help from this build."""
    options = ["--no-owner", "--single-transaction", "--dbname", url, LIBRARY / "library.dump"]
    subprocess.run([postgres_program("pg_restore"), *options], check=True)


def contents(url):
    """Every row in the first schema of the search path, less the id that a restore changes."""
    tables = sql(url, "SELECT tablename FROM pg_tables WHERE schemaname = current_schema")
    rows = "SELECT (to_jsonb(row) - 'library_id')::text FROM {} AS row ORDER BY 1"
    return {table: sql(url, rows.format(table)) for (table,) in tables}


def definitions(url):
    """Of everything in that schema, in no order."""
    return set(sql(url, _DEFINITIONS))


_DEFINITIONS = """
    WITH here AS (SELECT current_schema::regnamespace AS namespace)
    SELECT 'column', table_name || '.' || column_name,
        concat_ws(' ', udt_name, collation_name, is_nullable, is_identity, column_default)
    FROM information_schema.columns WHERE table_schema = current_schema
    UNION ALL SELECT 'constraint', conname, pg_get_constraintdef(oid)
    FROM pg_constraint JOIN here ON connamespace = namespace
    UNION ALL SELECT 'index', indexname, replace(indexdef, schemaname || '.', '')
    FROM pg_indexes JOIN pg_index ON indexrelid = to_regclass(indexname) AND indisvalid
    WHERE schemaname = current_schema
    UNION ALL SELECT 'function', proname, prosrc FROM pg_proc JOIN here ON pronamespace = namespace
    UNION ALL SELECT 'trigger', tgname, tgenabled::text FROM pg_trigger
    WHERE NOT tgisinternal AND pg_table_is_visible(tgrelid)
"""
