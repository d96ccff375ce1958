"""Composing one draft, without playing it.

`mechanics` says which files go together, and `recipes` what each level takes. An *outline* is a draft's choice of
those, with its board and its numbers. `grammar` draws the conditions, `templates` fills them in, and `drafts` puts
the paragraphs in order. `vocabulary` gives the types.
"""
