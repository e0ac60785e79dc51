"""The forms that every result with rows can take."""

from abc import ABC, abstractmethod
from typing import Any

from hushroom._results import display, frames
from hushroom._results.report import Report


class Tabular(ABC):
    def to_arrow(self) -> Any:
        """The rows as a `pyarrow.Table`. Its types follow from the request, even with no rows."""
        return frames.as_arrow(self._report())

    def to_pandas(self) -> Any:
        """The rows as a `pandas.DataFrame`, with decimals as floats."""
        return frames.as_pandas(self._report())

    def __str__(self) -> str:
        return display.as_text(self._report())

    def _repr_html_(self) -> str:
        return display.as_html(self._report())

    @abstractmethod
    def _report(self) -> Report: ...
