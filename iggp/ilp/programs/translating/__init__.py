"""From a program's clauses to GDL rules with the same meaning."""
