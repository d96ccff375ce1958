"""From rules to a ground program: rewritings that keep it small, and clingo, which grounds it.

A *ground program* has no variables. Its atoms are numbers, and a negative number is a negated atom. Its *inputs* are
the atoms that are free to hold or not, and its *shown* atoms are those that are also known by their terms.
"""
