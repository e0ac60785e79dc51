"""What every transaction sets, so that no server's or user's own settings change a result."""

SETTINGS = {
    "search_path": "pg_catalog, pg_temp",
    "client_encoding": "UTF8",
    "standard_conforming_strings": "on",
    "TimeZone": "UTC",
    "DateStyle": "ISO, YMD",
    "IntervalStyle": "postgres",
    # Doubles are written with the fewest digits that name them exactly.
    "extra_float_digits": "1",
    "transform_null_equals": "off",
    "array_nulls": "on",
    # A notice can quote a cell.
    "client_min_messages": "error",
    # Guards hide a column's statistics, and one bad guess of a nested loop could take days.
    "enable_nestloop": "off",
    # Compiling long guarded expressions takes longer than running them.
    "jit": "off",
}
