"""Noise, key selection and accounting. Nothing here reads or writes anything."""
