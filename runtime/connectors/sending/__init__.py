"""An export's rows go into a table by the same rules in every kind of database."""
