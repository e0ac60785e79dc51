"""Holds a user's query to what their grant allows."""

from collections.abc import Collection, Mapping

from hushroom._access.users import Grant, User
from hushroom._catalog.catalog import Catalog, Dataset
from hushroom._errors import InputError, Refused
from hushroom._plan.schema import Public
from hushroom._sql.source import Source
from hushroom._sql.tables import choose_dataset
from hushroom._sql.views import View, Views, rows_where


def dataset_for(catalog: Catalog, source: Source, user: User | None = None) -> Dataset:
    """A hint to a user names only the tables that they are granted."""
    everything = {name: each.settings.tables for name, each in catalog.datasets.items()}
    if user is None:
        # With no dataset at all, `catalog.dataset` says so.
        return catalog.dataset(choose_dataset(source, everything) if everything else None)
    granted = {
        name: [table for table in tables if grant.slice_of(table)]
        for name, tables in everything.items()
        if (grant := user.grant(name))
    }
    if not granted:
        raise user.refusal("any dataset")
    try:
        return catalog.datasets[choose_dataset(source, granted)]
    except InputError:
        if not _finds(source, everything) or _is_ambiguous(source, granted):
            raise
    raise user.refusal("a table in this query")


def _finds(source: Source, tables: Mapping[str, Collection[str]]) -> bool:
    try:
        choose_dataset(source, tables)
    except (InputError, Refused):
        return False
    return True


def _is_ambiguous(source: Source, tables: Mapping[str, Collection[str]]) -> bool:
    return any(_finds(source, {name: own}) for name, own in tables.items())


def require_sql(user: User, dataset: str) -> None:
    if (grant := user.grant(dataset)) and grant.queries is not None:
        raise Refused(
            f"{user.name} may run only named queries on {dataset}",
            f'run one of {", ".join(grant.queries)} with "hushroom run NAME".',
            code="not_granted",
        )


def may_run(user: User, dataset: str, name: str) -> bool:
    """A planned query's text can name what a narrowed grant hides, so there it must be listed."""
    if (grant := user.grant(dataset)) is None:
        return False
    return grant.tables is None if grant.queries is None else name in grant.queries


def draws_on_plan(user: User, dataset: str) -> bool:
    """Anyone else pays as for any query, or they could use up the plan's runs."""
    grant = user.grant(dataset)
    return user.role == "steward" or (grant is not None and grant.queries is not None)


def views_of(dataset: Dataset, grant: Grant | None) -> Views | None:
    """A narrowed table keeps the columns that link it to its people, or it could not be joined."""
    if grant is None or grant.tables is None:
        return None
    links, views = set().union(*dataset.identifiers()), {}
    for table in dataset.settings.tables:
        if part := grant.slice_of(table):
            columns = None if part.columns is None else {each.lower() for each in part.columns}
            if columns is not None and not isinstance(dataset.ownership(table), Public):
                columns |= {column for of, column in links if of == table}
            views[table] = View(
                columns, None if part.rows is None else rows_where(table, part.rows)
            )
    return views


def is_whole(grant: Grant | None, table: str, column: str) -> bool:
    """Whether every value of the column is granted."""
    if (part := (grant or Grant()).slice_of(table)) is None or part.rows is not None:
        return False
    return part.columns is None or column.lower() in map(str.lower, part.columns)


def notes_on_rows(grant: Grant | None, tables: Collection[str]) -> list[str]:
    return [
        f"Your grant leaves only the rows of {table} where {part.rows}."
        for table in sorted(tables)
        if grant and (part := grant.slice_of(table)) and part.rows
    ]
