"""What PostgreSQL's catalog says of a table. No row of the table is read."""

from typing import Any

from hushroom._engines.postgres import quoting
from hushroom._engines.postgres.settings import SETTINGS
from hushroom._engines.postgres.transaction import TITLE, Transaction
from hushroom._engines.remote.warehouse import Place, Stored, unreadable
from hushroom._errors import suggest

_READABLE = "relkind IN ('r', 'p', 'm', 'v', 'f')"
# A partition or an heir may be a foreign table, which another server works out.
_TABLE = """
WITH RECURSIVE family AS (
  SELECT CAST({0} AS oid) AS oid
  UNION SELECT inhrelid FROM pg_inherits JOIN family ON inhparent = oid)
SELECT nspname, relname, EXISTS (
  SELECT FROM family JOIN pg_class AS member USING (oid)
  WHERE member.relkind IN ('v', 'f') OR row_security_active(member.oid))
FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace WHERE pg_class.oid = {0}
"""
_COLUMNS = """
WITH RECURSIVE typed AS (
  SELECT attnum, attname, attcollation, attgenerated, atttypid AS base, atttypmod AS modifier
  FROM pg_attribute WHERE attrelid = {0} AND attnum > 0 AND NOT attisdropped
    AND has_column_privilege(attrelid, attnum, 'SELECT')
  UNION ALL SELECT attnum, attname, attcollation, attgenerated, typbasetype, typtypmod
  FROM typed JOIN pg_type ON pg_type.oid = base WHERE typtype = 'd')
SELECT attname,
  CASE WHEN typtype = 'e' THEN 'enum' WHEN typname = 'citext' THEN 'citext'
    ELSE format_type(base, modifier) END,
  typname = 'citext' OR collisdeterministic IS FALSE, attgenerated = 'v'
FROM typed JOIN pg_type ON pg_type.oid = base
  LEFT JOIN pg_collation ON pg_collation.oid = attcollation
WHERE typtype <> 'd' ORDER BY attnum
"""
# The catalog is read in the snapshot, and the function gives the file that is there now.
_NEWER = """
SELECT 1 FROM pg_locks LEFT JOIN pg_class ON pg_class.oid = relation
WHERE pid = pg_backend_pid() AND locktype = 'relation'
  AND (relkind IS NULL OR relkind IN ('r', 'm')
    AND relfilenode NOT IN (0, pg_relation_filenode(relation)))
"""


def describe(transaction: Transaction, place: Place) -> Stored:
    """A name is read as SQL reads it, and failing that exactly as it is spelt."""
    spellings = [quoting.identifier(place.name)]
    if place.name.replace("_", "").isalnum() or not {".", '"'}.isdisjoint(place.name):
        spellings.insert(0, place.name)
    either = ", ".join(f"pg_catalog.to_regclass({quoting.text(each)})" for each in spellings)
    ((number,),) = _as_the_user(transaction, f"SELECT CAST(coalesce({either}) AS pg_catalog.oid)")
    found = transaction.read(_TABLE.format(number), answers=False) if number else []
    if not found:
        hint = suggest(place.name, tables(transaction), "tables")
        raise unreadable(TITLE, place, "there is no such table", hint)
    columns = transaction.read(_COLUMNS.format(number), answers=False)
    if not columns:
        raise unreadable(TITLE, place, "permission is denied", "GRANT SELECT on it to the user.")
    ((schema, name, computed),) = found
    return Stored(
        f"{quoting.identifier(schema)}.{quoting.identifier(name)}",
        {column: stored for column, stored, _, _ in columns},
        {column for column, _, folded, _ in columns if folded},
        computed or any(virtual for *_, virtual in columns),
    )


def tables(transaction: Transaction) -> list[str]:
    query = (
        "SELECT relname FROM pg_catalog.pg_class"
        " JOIN pg_catalog.pg_namespace ON pg_namespace.oid = relnamespace"
        f" WHERE {_READABLE} AND NOT relispartition AND relpersistence <> 't'"
        " AND nspname = ANY (pg_catalog.current_schemas(false))"
        " AND pg_catalog.has_any_column_privilege(pg_class.oid, 'SELECT') ORDER BY relname"
    )
    return list(dict.fromkeys(name for (name,) in _as_the_user(transaction, query)))


def is_newer_than_snapshot(transaction: Transaction) -> bool:
    """Whether a locked table was emptied or made since the snapshot, and so would seem empty."""
    return bool(transaction.read(_NEWER, answers=False))


def _as_the_user(transaction: Transaction, query: str) -> list[tuple[Any, ...]]:
    """With the user's own search path."""
    ours = f"SET LOCAL search_path = {SETTINGS['search_path']}"
    return transaction.read(f"SET LOCAL search_path TO DEFAULT; {query}; {ours}", answers=False)
