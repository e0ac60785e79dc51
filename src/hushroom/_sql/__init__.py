"""Compiles an analyst's SQL to a plan. It is not trusted: the checker has the last word."""
