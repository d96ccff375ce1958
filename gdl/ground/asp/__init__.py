"""The boundary with clingo: rules go out as ASP text, and atoms come back as terms.

A grounding cannot be interrupted, so clingo runs in a child process that ends itself at a limit.
"""
