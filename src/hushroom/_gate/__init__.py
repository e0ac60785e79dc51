"""The only way out for anything that is derived from private data."""
