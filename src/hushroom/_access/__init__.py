"""Who may come through the server: users, their grants, and their tokens."""
