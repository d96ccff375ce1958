"""Learned programs: reading them, and translating them to GDL rules.

A program is Prolog, ASP or GDL. Its *helpers* are the predicates that it defines beside the task's target. An atom
is *flat* if it is spelled as in `.dat` files, `true_cell(1, b)`, and *nested* if as in GDL, `true(cell(1, b))`. An
example's *id* is a constant, such as `e1`, that Prolog learners see as the first argument of its atoms. A task's
*vocabulary* is all that a program for it can speak of. A *host* is SWI-Prolog or clingo.
"""
