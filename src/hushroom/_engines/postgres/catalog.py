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
SELECT nspname, relname, relkind IN ('v', 'f') OR row_security_active(family.oid)
FROM family JOIN pg_class USING (oid) JOIN pg_namespace ON pg_namespace.oid = relnamespace
ORDER BY family.oid <> {0}
"""
_SERVER = """
SELECT current_database(), reset_val, has_function_privilege('pg_control_system()', 'EXECUTE')
FROM pg_settings WHERE name = 'TimeZone'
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
    ((database, zone, may_ask),) = transaction.read(_SERVER, answers=False)
    cluster = "SELECT system_identifier FROM pg_control_system()"
    server = transaction.read(cluster, answers=False)[0][0] if may_ask else ""
    computed = any(row[-1] for row in (*found, *columns))
    cautions = [
        f"{column} is an enum. Queries compare and sort it as text, and not in its own order."
        for column, stored, _, _ in columns
        if stored == "enum"
    ]
    if computed and zone.upper() not in ("UTC", "ETC/UTC", "GMT"):
        cautions.append(f"It is worked out in UTC, and not in the database's time zone, {zone}.")
    return Stored(
        ".".join(map(quoting.identifier, found[0][:2])),
        {column: stored for column, stored, _, _ in columns},
        folded={column for column, _, folded, _ in columns if folded},
        computed=computed,
        family=[f"postgres {server}/{database} {schema}.{name}" for schema, name, _ in found],
        cautions=cautions,
    )


def tables(transaction: Transaction) -> list[str]:
    query = (
        "SELECT CAST(CAST(pg_class.oid AS pg_catalog.regclass) AS pg_catalog.text)"
        " FROM pg_catalog.pg_class JOIN pg_catalog.pg_namespace ON pg_namespace.oid = relnamespace"
        f" WHERE {_READABLE} AND NOT relispartition AND nspname !~ '^(pg_|information_schema$)'"
        " AND pg_catalog.has_schema_privilege(relnamespace, 'USAGE')"
        " AND pg_catalog.has_any_column_privilege(pg_class.oid, 'SELECT')"
        " ORDER BY NOT pg_catalog.pg_table_is_visible(pg_class.oid), nspname, relname"
    )
    return [name for (name,) in _as_the_user(transaction, query)]


def _as_the_user(transaction: Transaction, query: str) -> list[tuple[Any, ...]]:
    """With the user's own search path."""
    ours = f"SET LOCAL search_path = {SETTINGS['search_path']}"
    return transaction.read(f"SET LOCAL search_path TO DEFAULT; {query}; {ours}", answers=False)
