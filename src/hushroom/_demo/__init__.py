"""Sample data. Every person in it is invented."""
