"""Turns released values into answers and words. All of it is free, and none of it can leak."""
