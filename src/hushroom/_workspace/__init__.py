"""The Python API. Every door calls it."""
