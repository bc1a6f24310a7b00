"""An action is a named form whose rules change objects and links."""
