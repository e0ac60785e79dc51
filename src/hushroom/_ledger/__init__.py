"""The signed log of everything that happened, and the budgets that follow from it."""
