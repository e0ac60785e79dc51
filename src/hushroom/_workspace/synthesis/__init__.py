"""Synthetic tables, and the steward's page on their quality."""
