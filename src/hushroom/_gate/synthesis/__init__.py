"""The private half of synthesis: every exact count stays in here."""
