"""GDL as text and as rules: reading it in any syntax, checking it, and what can be known of it without evaluating it.

A *sentence* is a fact or a rule as it was written. Its `or`s multiply out to *rules*, whose bodies are conjunctions
of *literals*. A *rulebook* is all of a game's rules. A *slot* is one argument place of a relation or a functor, and
its *domain* is the constants and functors that can stand there.
"""
