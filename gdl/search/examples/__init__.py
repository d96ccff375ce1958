"""Finding examples that test the rules of a game.

An example is a state or a step. A *kind* of example is a reason to want one, such as that a certain rule fires in
it. The *candidates* are all the examples that were found, from which a sampler chooses.
"""
