"""SQL that reads a date or a time as people write it. A time with an offset moves to UTC."""

from hushroom._engines.duckdb import quoting

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    "|sep(?:t(?:ember)?)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
)
_YEAR, _DAY = r"(?:\d{4}|\d\d)", r"\d\d?(?:st|nd|rd|th)?"
_SHAPES = (
    *(rf"\d{{4}}{mark}\d\d?{mark}\d\d?" for mark in ("-", "/", r"\.")),
    *(rf"\d\d?{mark}\d\d?{mark}{_YEAR}" for mark in ("-", "/")),
    # Otherwise a version such as 1.2.10 would pass.
    r"\d\d?\. ?\d\d?\. ?\d{4}|\d\d\.\d\d\.\d\d",
    rf"{_DAY}[-/. ]+(?:{_MONTH})[-/., ]+{_YEAR}",
    rf"(?:{_MONTH})[-/. ]+{_DAY}[-/, ]+{_YEAR}",
    rf"\d{{4}}[-/ ](?:{_MONTH})[-/ ]\d\d?",
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +)?"
_TIME = (
    r"(?:,?[ t]+(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)?[ \x{202f}]?(?:([ap])\.?m\.?)?"
    r" ?(?:z|utc|gmt)? ?([-+]\d\d(?::?\d\d)?)?)?"
)
PATTERN = rf"(?i){_WEEKDAY}(?:{'|'.join(_SHAPES)}){_TIME}"
_PARTS = rf"^{_WEEKDAY}(\d+|[a-z]+)[a-z]*[-/. ]+(\d+|[a-z]+)[a-z]*[-/., ]+(\d+){_TIME}$"
_NAMES = "['a', 'b', 'c', 'hour', 'minute', 'second', 'part', 'half', 'offset']"
# Which of the three parts is the year, the month and the day.
_PLACES = {"ymd": "abc", "dmy": "cba", "mdy": "cab"}


def moment(cell: str, order: str | None) -> str:
    """A trimmed cell as a timestamp. `order` is for the spellings that do not show their own."""
    months = f"[{', '.join(map(quoting.text, _MONTHS))}]"

    def written(places: str) -> str:
        year, month, day = (f"p.{each}" for each in places)
        century = f"CASE WHEN strlen({year}) = 4 THEN '' WHEN {year} < '69' THEN '20' ELSE '19' END"
        number = f"coalesce(CAST(list_position({months}, left({month}, 3)) AS VARCHAR), {month})"
        return f"{century} || {year} || '-' || {number} || '-' || {day}"

    day = (
        f"CASE WHEN p.a >= 'a' THEN {written('cab')} WHEN strlen(p.a) = 4 THEN {written('abc')}"
        f" WHEN p.b >= 'a' THEN {written('cba')}"
        + (f" ELSE {written(_PLACES[order])}" if order in _PLACES else "")
        + " END"
    )
    hour = (
        "CASE WHEN p.half = '' THEN p.hour WHEN TRY_CAST(p.hour AS INTEGER) <= 12"
        " THEN CAST(TRY_CAST(p.hour AS INTEGER) % 12 + 12 * CAST(p.half = "
        "'p' AS INTEGER) AS VARCHAR) END"
    )
    time = (
        f"CASE WHEN p.hour = '' THEN '' ELSE ' ' || {hour} || ':' || p.minute || ':'"
        " || lpad(p.second, 2, '0') || '.' || rpad(p.part, 6, '0') || p.\"offset\" END"
    )
    parts = f"regexp_extract(lower({cell}), {quoting.text(_PARTS)}, {_NAMES})"
    text = f"list_transform([{parts}], lambda p: {day} || {time})[1]"
    return (
        f"CASE WHEN regexp_full_match({cell}, {quoting.text(PATTERN)})"
        f" THEN TRY(CAST(TRY_CAST({text} AS TIMESTAMPTZ) AS TIMESTAMP)) END"
    )


def from_number(cell: str) -> str:
    """20260301, a spreadsheet's 46082, or seconds or milliseconds since 1970.

    These are dates only where the column is known to hold dates.
    """
    number = f"TRY_CAST(replace({cell}, ',', '.') AS DOUBLE)"
    micros = {
        r"\d{5}([.,]\d+)?": f"round(({number} - 25569) * 86400) * 1e6",
        r"\d{9,10}(\.\d+)?": f"{number} * 1e6",
        r"\d{12,13}": f"{number} * 1e3",
    }
    cases = "".join(
        f" WHEN regexp_full_match({cell}, '{shape}') THEN make_timestamp(CAST({value} AS BIGINT))"
        for shape, value in micros.items()
    )
    compact = f"WHEN regexp_full_match({cell}, '\\d{{8}}') THEN try_strptime({cell}, '%Y%m%d')"
    return f"TRY(CASE {compact}{cases} END)"


def is_plain(cell: str, cast: str, with_time: bool) -> str:
    """Whether DuckDB's own `cast` of a cell is right: it has the year first, and no zone."""
    length = f"strlen({cell}) = 10"
    if with_time:
        length = f"{cell} LIKE '____-__-_____:__:__'"
    return f"{cast} BETWEEN DATE '1000-01-01' AND DATE '9999-01-01' AND {length}"
