"""Runs plans inside Spark."""
