"""The typed plan of a query, and the checker that decides whether it is private."""
