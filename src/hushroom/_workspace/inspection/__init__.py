"""What `check` tells the steward. Every figure is exact, and none goes through the gate."""
