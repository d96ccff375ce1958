"""GDL as text and as rules: reading it, checking it, and what can be known of it without evaluating it."""
