"""Writes a first workspace file for a steward's own files."""
