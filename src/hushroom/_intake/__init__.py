"""Reads the steward's files: finds them, pins their types, and keeps typed copies of text."""
