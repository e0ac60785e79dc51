"""Models of a table, fitted to noisy marginals. Nothing here sees an exact figure."""
