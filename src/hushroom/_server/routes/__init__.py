"""The routes. Each says which roles may use it, and hands its work to a visit."""
