"""Actions: named forms whose rules change objects and links."""
