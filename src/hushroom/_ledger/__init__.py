"""The durable record of what has been spent."""
