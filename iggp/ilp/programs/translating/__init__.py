"""From a program's clauses to GDL rules with the same meaning.

`translation` takes the steps in order. `folding` replaces the predicates that exports add, `ids` takes out example
ids, `linking` finds what each predicate refers to, and `binding` makes the rules safe, with the help of `modes` and
`unification`. A rule is *safe* if a positive literal gives each of its variables a value.
"""
