"""Ways to evaluate, beyond one try on one dataset.

`pairing` finds each game's *partner* in another dataset, on which its answers are tested. `sides` gives each job
its training and its test *side*, and *redraws* their data for each seed. `rounds` hands a learner a
counterexample for another *round*. The first round is the *one-shot* result.
"""
