"""Running totals: each person's allowance, and the noise of each step."""
