"""From rules to a ground program: rewritings that keep it small, and clingo, which grounds it."""
