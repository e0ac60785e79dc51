"""Takes in reports that devices have randomised, and estimates from their totals."""
