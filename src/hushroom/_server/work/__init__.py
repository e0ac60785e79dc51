"""Runs each request in a process that can be stopped."""
