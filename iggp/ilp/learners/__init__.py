"""The learners that can be evaluated: baselines, outside systems, the built-in one, and users' own.

Each is a subclass of `interface.Learner`, and has a line in `registry.KINDS`. A *kind* is the name of that line,
such as `popper`. A learner is handed an *assignment*, and gives back an *attempt*.
"""
