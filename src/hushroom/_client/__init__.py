"""The client: a workspace that is reached through its server."""
