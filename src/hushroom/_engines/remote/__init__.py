"""What PostgreSQL and Spark have in common: the rows stay there, and statements go to them."""
