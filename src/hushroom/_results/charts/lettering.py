"""Text on a chart. It is never read as mathematics, and never crowds the chart out."""

import functools
from collections.abc import Iterable
from typing import Any

from matplotlib import font_manager

from hushroom._results.spelling import shown

# Matplotlib's own font has no Chinese, Japanese or Korean.
_WIDER_FONTS = (
    "Noto Sans CJK JP",
    "Arial Unicode MS",
    "Microsoft YaHei",
    "Malgun Gothic",
    "WenQuanYi Zen Hei",
)


@functools.cache
def literal() -> dict[str, Any]:
    """The properties of any text that comes from a query or from data."""
    installed = {font.name for font in font_manager.fontManager.ttflist}
    families = ["sans-serif", *(each for each in _WIDER_FONTS if each in installed)]
    return {"parse_math": False, "usetex": False, "fontfamily": families}


def label(values: Iterable[Any], limit: int = 36) -> str:
    """Long text loses its middle, since names that begin alike often end differently."""
    text = ", ".join('""' if each == "" else shown(each) for each in values)
    tail = limit // 3
    return text if len(text) <= limit else f"{text[: limit - tail - 1]}…{text[-tail:]}"
