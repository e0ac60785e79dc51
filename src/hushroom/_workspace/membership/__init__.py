"""Adds the server's users, and says what each is granted."""
