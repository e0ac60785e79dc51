"""One request by a user of the server."""

from collections.abc import Callable
from dataclasses import dataclass

from hushroom._access.users import User
from hushroom._catalog.catalog import Dataset, find_name
from hushroom._errors import InputError, Refused, suggest
from hushroom._gate.request import Request
from hushroom._workspace.context import Context


@dataclass(frozen=True)
class File:
    """A result that is not JSON."""

    name: str
    content: bytes


@dataclass(frozen=True)
class Visit:
    """`padding` and `on_charge` are as in a `Request`."""

    context: Context
    user: User
    padding: float = 0.0
    on_charge: Callable[[Request], None] = lambda request: None

    @property
    def datasets(self) -> list[str]:
        return [name for name in self.context.catalog().datasets if self.user.grant(name)]

    @property
    def rooms(self) -> list[str]:
        return [name for name in self.context.catalog().rooms if self.user.in_room(name)]

    @property
    def surveys(self) -> list[str]:
        return [name for name in self.context.catalog().surveys if self.user.in_survey(name)]

    @property
    def has_every_dataset(self) -> bool:
        return len(self.datasets) == len(self.context.catalog().datasets)

    @property
    def sees_everything(self) -> bool:
        user, catalog = self.user, self.context.catalog()
        granted = user.granted_each(catalog.datasets, catalog.rooms, catalog.surveys)
        return user.oversees and all(granted)

    def require_everything(self) -> None:
        if not self.sees_everything:
            raise self.user.refusal("every dataset, room and survey, which the whole log covers")

    def dataset(self, name: str | None) -> Dataset:
        """No name will do where only one is granted. A hint names no other."""
        catalog, granted = self.context.catalog(), self.datasets
        if not granted:
            raise self.user.refusal("any dataset")
        if name is None and granted[1:]:
            hint = f"name one of {', '.join(granted)}."
            raise InputError("you are granted several datasets", hint, code="unknown_dataset")
        if found := find_name(granted[0] if name is None else name, granted):
            return catalog.datasets[found]
        if find_name(str(name), catalog.datasets):
            raise self.user.refusal(f"the dataset {name}")
        hint = suggest(str(name), granted, "datasets")
        raise InputError(f"there is no dataset {name}", hint, code="unknown_dataset")

    def room(self, name: str) -> str:
        """Which rooms exist says who works with whom, so any other name gets the same refusal."""
        if found := find_name(name, self.rooms):
            return found
        raise self.user.refusal(f"a room {name[:200]}")

    def survey(self, name: str) -> str:
        if found := find_name(name, self.surveys):
            return found
        raise self.user.refusal(f"a survey {name[:200]}")

    def request(self, text: str, fresh: bool = False, identifier: str | None = None) -> Request:
        return Request(
            self.user.name,
            text,
            fresh,
            identifier,
            user=self.user,
            padding=self.padding,
            on_charge=self.on_charge,
        )

    def deciding(self, dataset: str | None) -> Dataset:
        """The policy names its officer, and a user with that name must also have the role."""
        found = self.dataset(dataset)
        named = self.context.standing(found).policy.officer == self.user.name
        if named and self.user.role != "officer":
            message = f"the policy names {self.user.name} as its officer, who has another role"
            raise Refused(message, "add the user again, with --role officer.", code="not_officer")
        return found
