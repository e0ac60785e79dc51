"""Surveys under local privacy, as their collector sees them."""
