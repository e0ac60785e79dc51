"""The HTTP server: the boundary between the files and everyone but the steward."""
