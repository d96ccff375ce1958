"""From the ways in which people write games to plain GDL rules.

A *formula* is a body in KIF's terms, with `and`, `or` and `not`. A *helper* is a relation that the translation
invents. A *built-in* is a function or comparison of numbers, which stands in rules as an atom until a *table* of facts
replaces it. The names of built-ins and of invented variables hold a `;`, which no name in a text can.
"""
