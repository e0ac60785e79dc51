"""Reads YAML into mappings, lists and text, and remembers where each part stands.

Every scalar stays text until a setting gives it a type. So `1e-6` can be a number, `NO`
can be Norway and `007` keeps its zeros, whatever YAML 1.1 would make of them.
"""

import codecs
import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeAlias

import yaml

from hushroom._connections.addresses import masked
from hushroom._errors import InputError, Position

Location: TypeAlias = tuple[str | int, ...]

MAX_BYTES = 4_000_000
_LONGEST_SHOWN = 10_000
_MAX_NODES = 500_000
_NULLS = ("", "~", "null", "Null", "NULL")
# YAML would take the braces of `{url: ${NAME}}` for its own, so others stand in while it reads.
_VARIABLE = re.compile(r"\$\{(\w+)\}")
_STAND_IN = re.compile("\\$\ue000(\\w+)\ue001")
_FIX = "correct the YAML. Indent with spaces, and quote text that holds ':', '#' or '*'."


@dataclass
class Document:
    name: str
    text: str
    code: str
    content: object = None
    _spans: dict[Location, tuple[int, int]] = field(default_factory=dict)

    def error(self, location: Location, message: str, hint: str) -> InputError:
        """An error that points at `location`, or at the nearest part around it."""
        while location and location not in self._spans:
            location = location[:-1]
        return self._error_at(self._spans.get(location), message, hint)

    def _error_at(self, span: tuple[int, int] | None, message: str, hint: str) -> InputError:
        position = Position.within(self.text, *span) if span else None
        if position:
            position = replace(position, text=masked(position.text[:_LONGEST_SHOWN]))
        return InputError(f"{self.name}: {message}", hint, code=self.code, position=position)

    def _convert(self, node: yaml.Node, location: Location) -> object:
        self._spans.setdefault(location, _span(node))
        if len(self._spans) > _MAX_NODES or len(location) > 16:
            raise self.error(location[:1], "too large or too deeply nested", "simplify it.")
        if isinstance(node, yaml.SequenceNode):
            return [self._convert(item, (*location, n)) for n, item in enumerate(node.value)]
        if isinstance(node, yaml.MappingNode):
            return self._convert_mapping(node, location)
        if node.value in _NULLS and not getattr(node, "style", None):
            return None
        return _text(node)

    def _convert_mapping(self, node: yaml.MappingNode, location: Location) -> dict[str, object]:
        own: dict[str, object] = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise self._error_at(_span(key), "a key must be plain text", _FIX)
            if (name := _text(key)) in own:
                raise self._error_at(_span(key), f"{name} is given twice", "keep one.")
            self._spans[(*location, name)] = _span(key)
            own[name] = self._convert(value, (*location, name))
        inherited = own.pop("<<", {})
        if not isinstance(inherited, dict):
            raise self.error((*location, "<<"), "<< takes one mapping", "write <<: *name.")
        return inherited | own


def _text(node: yaml.Node) -> str:
    return _STAND_IN.sub(r"${\1}", node.value)


def _span(node: yaml.Node) -> tuple[int, int]:
    return node.start_mark.index, node.end_mark.index


def read_document(path: Path, if_missing: str, code: str) -> Document:
    """Parse the file. Nothing in it is ever run or constructed as an object."""
    try:
        with path.open("rb") as file:
            raw = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}", if_missing, code=code) from None
    if len(raw) > MAX_BYTES:
        raise InputError(
            f"{path.name} is larger than {MAX_BYTES:,} bytes",
            "shorten it. Long lists of values fit better in a public table.",
            code=code,
        )

    document = Document(path.name, _decode(raw).replace("\r\n", "\n").replace("\r", "\n"), code)
    try:
        root = yaml.compose(
            _VARIABLE.sub("$\ue000\\1\ue001", document.text), Loader=yaml.BaseLoader
        )
    except yaml.MarkedYAMLError as error:
        start = error.problem_mark.index if error.problem_mark else 0
        raise document._error_at((start, start + 1), str(error.problem), _FIX) from None
    except (yaml.YAMLError, RecursionError):
        raise document.error((), "this is not a YAML file", "save it as plain text.") from None
    document.content = document._convert(root, ()) if root else {}
    return document


def _decode(raw: bytes) -> str:
    if raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return raw.decode("utf-16", errors="replace")
    try:
        return raw.decode("utf-8-sig")
    except UnicodeDecodeError:
        return raw.decode("cp1252", errors="replace")
