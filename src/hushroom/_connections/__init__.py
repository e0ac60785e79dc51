"""Reaches databases by their URLs, and keeps passwords out of every message."""
