"""The shapes of responses, for the OpenAPI document. A test holds real responses to them."""

from typing import Any, Literal

from pydantic import BaseModel, Field

from hushroom._access.users import Grant, Role
from hushroom._results.forecast import Part
from hushroom._workspace.answer import Charge
from hushroom._workspace.budget import Budget


class Problem(BaseModel):
    code: str
    message: str
    hint: str


class Failure(BaseModel):
    error: Problem


class JobState(BaseModel):
    id: str
    operation: str
    state: Literal["waiting", "running", "done", "failed", "cancelled"]


class Jobs(BaseModel):
    jobs: list[JobState]
    next: str | None


class Balance(BaseModel):
    spent: float
    remaining: float


class _Rows(BaseModel):
    columns: list[str]
    types: list[str]
    rows: list[list[Any]]
    replayed: bool
    receipt: str | None
    notes: list[str]
    entry: int | None
    computed_at: str
    exact: dict[str, Any] | None = Field(
        None,
        description="`rows` and `intervals` with decimals as text, if a double would round any.",
    )


class Answer(_Rows):
    intervals: list[list[tuple[Any, Any] | None]] = Field(description="At 95%, for each cell.")
    charge: Charge
    budget: Balance
    budget_detail: Budget
    practice: bool
    synthetic: bool


class RoomAnswer(_Rows):
    risk: float
    salt: str


class Estimate(BaseModel):
    columns: list[str]
    types: list[str]
    rows: list[list[Any]]
    intervals: list[list[tuple[float, float] | None]] = Field(description="At 95%, for each cell.")
    reports: int
    rejected: dict[str, int]
    terms: dict[str, Any]
    receipt: str
    notes: list[str]
    entry: int
    computed_at: str


class Explanation(BaseModel):
    charge: Charge
    budget: Balance
    budget_detail: Budget
    affordable: bool
    replayed: bool
    noise: str
    groups: int | None
    threshold: int
    parts: list[Part]
    notes: list[str]
    sql: list[str]


class Column(BaseModel):
    name: str
    type: str
    values: list[Any] | None
    range: list[Any] | None
    quasi_identifier: bool


class Table(BaseModel):
    name: str
    public: bool
    person: str | None
    via: str | None
    rows: str | None = Field(description="The condition that the grant puts on its rows.")
    columns: list[Column]


class NamedQuery(BaseModel):
    name: str
    sql: str | None
    runs: int
    epsilon: float


class Schema(BaseModel):
    dataset: str
    unit: str
    tables: list[Table]
    queries: list[NamedQuery]
    only_queries: bool
    presets: dict[str, float]
    max_query_epsilon: float
    min_cohort: int


class Entries(BaseModel):
    entries: list[dict[str, Any]]
    next: int | None = Field(description="Pass it as `before` for more, also after a short page.")


class Document(BaseModel):
    document: dict[str, Any]
    html: str


class TokenRecord(BaseModel):
    id: str
    created: str
    expires: str | None
    expired: bool


class Member(BaseModel):
    name: str
    role: Role
    datasets: dict[str, Grant]
    rooms: dict[str, str | None]
    surveys: list[str]
    subject: str | None
    tokens: list[TokenRecord]


class NewToken(Member):
    token: str | None = Field(description="It is shown only this once.")


class Members(BaseModel):
    users: list[Member]
    next: str | None


class Me(BaseModel):
    name: str
    role: Role
    parties: dict[str, str | None]
    expires: str | None
    csrf: str | None
    limits: dict[str, float]


class Granted(BaseModel):
    datasets: list[str]
    rooms: list[str]
    surveys: list[str]
    whole_log: bool
