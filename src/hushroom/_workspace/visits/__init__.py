"""What a user of the server can do. Each function holds them to their grants, and gives JSON."""
