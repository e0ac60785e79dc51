"""Draws an answer. Only `layout` can be imported without matplotlib."""
