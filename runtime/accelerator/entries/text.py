"""These entries compute with text."""
