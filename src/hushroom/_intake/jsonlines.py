"""Reads JSON Lines as rows of text. Each line stands alone."""

import json
from collections.abc import Iterator
from decimal import Decimal

from hushroom._intake.headers import tidy
from hushroom._intake.numbers import stored_number
from hushroom._intake.text import lines_of


def objects_in(blocks: Iterator[str]) -> Iterator[dict[str, str] | None]:
    """Each line's cells by name, which is empty for a blank line and None for a bad one."""
    decode = json.JSONDecoder(parse_float=Decimal, parse_int=Decimal, parse_constant=str).decode
    for line in (each for block in blocks for each in lines_of(block)):
        try:
            found = decode(line) if line.strip() else {}
            yield {tidy(k): _text(v) for k, v in found.items()} if isinstance(found, dict) else None
        except (ValueError, RecursionError, ArithmeticError):
            yield None


def _text(value: object) -> str:
    if isinstance(value, Decimal):
        return stored_number(value)
    if isinstance(value, dict | list):
        return json.dumps(value, default=float, ensure_ascii=False, sort_keys=True)
    return "" if value is None else str(value).replace("\x00", "")
