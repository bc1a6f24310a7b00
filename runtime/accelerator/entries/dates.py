"""These entries compute with dates."""
