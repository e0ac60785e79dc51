"""Engines run plans where the data lives. They never draw noise and never see analysts' text."""
