"""The published learners that run as other programs: what each reads, how it is started, and what it prints.

`system` runs any of them. `bias` chooses the predicates that they may use, which ILP calls the *bias*, and `split`
writes the facts and examples of one split. Each system's own module puts those into its file format.
"""
