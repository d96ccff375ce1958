"""Clauses with arithmetic, lists, counting or control, worked out for all states at once into ground rules.

We follow Prolog's search over every fact that a state could have. A *solution* is some bindings with a *condition*,
which says in which states Prolog finds it. Conditions are made of *gates*, and each gate becomes a relation with no
arguments. A *bag* is a list whose items have conditions, as `findall` gives. A *fault* is a point at which Prolog
would raise an error, or at which we cannot tell what it would do. It has a condition too.

`grounding` is the entry. `goals` compiles clauses and `solver` runs them, with `tables` for calls, `library` and
`arithmetic` for what is built in, and `visited` for searches that keep a list of where they have been.
"""
