"""The dialect of Stanford's Gamemaster, with the meaning that its Epilog interpreter gives it.

A *view* is a relation that facts and rules define. An *operation* says what *effects* an action has: facts that it adds
or deletes, and further actions. The *mover* is the role in control.
"""
