"""A game's types: reading them, inferring them, and the atoms that they allow.

A *signature* is a game's *declarations* and subtypes. A declaration gives the types of the arguments and the result
of a constant, a *functor* (which makes compound terms) or a relation.
"""
