"""The DuckDB engine. It also does all the arithmetic on released values."""
