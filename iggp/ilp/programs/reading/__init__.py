"""From the text of a Prolog or ASP program to its clauses."""
