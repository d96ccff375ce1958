"""One reader for the syntaxes that look like Prolog. It gives them no meaning.

A *grammar* holds one such syntax's tokens and operators. A *clause* is one top-level term of a text, and a *node* is a
term as it was written, with its place in the text.
"""
