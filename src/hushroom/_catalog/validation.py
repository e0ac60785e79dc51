"""Checks a document against the settings, and says in plain words what is wrong."""

from collections.abc import Iterator
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from hushroom._catalog.document import Document, Location
from hushroom._catalog.policy import Policy
from hushroom._errors import InputError, suggest

_Model = TypeVar("_Model", bound=BaseModel)

_EXPECTED = {
    "dict_type": "it should hold keys and values",
    "model_type": "it should hold keys and values",
    "list_type": "it should be a list, such as [a, b]",
    "string_type": "it should be a single piece of text",
    "decimal_parsing": "it should be a number",
    "decimal_type": "it should be a number",
    "int_parsing": "it should be a whole number",
    "bool_parsing": "it should be true or false",
}


def validate(document: Document, model: type[_Model]) -> _Model:
    """The settings, or an error for the first thing that is wrong."""
    try:
        return model.model_validate(document.content)
    except ValidationError as failure:
        # A misspelt key also makes the right one go missing, so report the spelling first.
        order = {"extra_forbidden": 0, "missing": 1}
        problem = min(failure.errors(), key=lambda each: order.get(each["type"], 2))
        raise _explain(document, model, problem) from None


def _explain(document: Document, model: type[BaseModel], problem: ErrorDetails) -> InputError:
    # Pydantic names the member of a union that it tried. The file has no such key.
    location = tuple(p for p in problem["loc"] if p not in ("KeyPathSettings", "[key]"))
    where = ".".join(map(str, location)) or "the file"
    if problem["type"] == "extra_forbidden":
        key = str(location[-1])
        hint = suggest(key, _keys_at(model, location[:-1]), "valid keys here")
        if key in Policy.model_fields and len(location) == 3 and location[0] == "datasets":
            hint = 'move it under "policy:".'
        if key.endswith(")") and key[:-1].strip().isdigit():
            hint = 'inside braces, put a decimal type in quotes: {type: "decimal(10,2)"}.'
        if "@" in key:
            # A comma has cut a URL in two, and this is the rest of its password.
            key, hint = f"…@{key.rpartition('@')[2]}", "inside braces, put a URL in quotes."
        return document.error(location, f"unknown key {key}", hint)
    if problem["type"] == "missing":
        example = '"version: 1"' if location == ("version",) else f'"{location[-1]}:"'
        return document.error(location, f"{where} is missing", f"add {example}.")
    reason = _EXPECTED.get(problem["type"]) or problem["msg"].removeprefix("Value error, ")
    reason = reason.replace("Input should", "it should")
    return document.error(location, f"{where} is not valid", f"{reason}.")


def _keys_at(model: type[BaseModel], location: Location) -> list[str]:
    steps = iter(location)
    for step in steps:
        annotation = model.model_fields[str(step)].annotation
        if getattr(annotation, "__origin__", None) in (dict, list):
            next(steps, None)  # A name that the user chose, or a place in a list.
        model = next(_models_in(annotation))
    return list(model.model_fields)


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _models_in(argument)
