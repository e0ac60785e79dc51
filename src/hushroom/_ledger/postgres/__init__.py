"""The ledger and the users in PostgreSQL, where several machines can share them."""
