"""Runs plans inside PostgreSQL."""
