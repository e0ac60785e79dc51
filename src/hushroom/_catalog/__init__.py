"""The workspace file: reading it, validating it, and turning it into a public schema."""
